# Needs only Python 3.11 or later. For example: make results CORES=4 PYTHON=python3.12
PYTHON ?= python3
CORES ?= all
VENV ?= .venv

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.txt
PYTEST := $(BIN)/python -m pytest
SNAKEFILES := Snakefile workflow

.PHONY: results figures test test-slow test-browser test-cluster test-package bench lint format pins

results: $(VENV)/.installed
	$(BIN)/python -m biasvar run --cores $(CORES)

figures: $(VENV)/.installed
	$(BIN)/python -m biasvar run --cores $(CORES) -- figures

test: $(VENV)/.installed-dev
	$(PYTEST) -n auto --maxprocesses 8 --dist worksteal

# Each runs the tests with that marker; pyproject.toml says what they need.
test-slow test-browser test-cluster test-package: test-%: $(VENV)/.installed-dev
	$(PYTEST) -m $*

bench: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check $(SNAKEFILES)
	$(BIN)/snakemake --lint

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix
	$(BIN)/ruff format
	$(BIN)/snakefmt $(SNAKEFILES)

# Pins what pyproject.toml asks for, keeping the present pins where it can. Needs uv.
pins:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make pins" --quiet -o requirements.txt

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"biasvar needs Python 3.11 or later; name one with make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.installed: pyproject.toml requirements.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml requirements.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) -e '.[dev]'
	touch $@ $(VENV)/.installed
