# Needs only Python 3.11 to 3.14. For example: make results CORES=4 PYTHON=python3.12
PYTHON ?= python3
CORES ?= all
VENV ?= .venv
PINS ?= requirements.txt

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(addprefix -c ,$(PINS))
PYTEST := $(BIN)/python -m pytest
TEST_TOOLS := pytest pytest-xdist hypothesis jsonschema mpmath nbclient ipykernel
# Those that go through the libraries most widely, in a few minutes.
LOWEST_TESTS := tests/tables tests/report tests/figures/test_draw.py tests/figures/test_lines.py \
	tests/study/data tests/study/test_reading.py tests/stages/test_brute_force.py \
	tests/stages/test_run.py tests/methods/test_plugin.py tests/test_formats.py tests/cli
SNAKEFILES := Snakefile workflow

.PHONY: results figures bench bench-waits lint format pins
.PHONY: test test-slow test-browser test-cluster test-package test-lowest

results: $(VENV)/.installed
	$(BIN)/python -m biasvar run --cores $(CORES)

figures: $(VENV)/.installed
	$(BIN)/python -m biasvar run --cores $(CORES) -- figures

test: $(VENV)/.installed-dev
	$(PYTEST) -n auto --maxprocesses 8 --dist worksteal

# Each runs the tests with that marker; pyproject.toml says what they need.
test-slow test-browser test-cluster test-package: test-%: $(VENV)/.installed-dev
	$(PYTEST) -m $*

# The oldest libraries that pyproject.toml allows, in an environment of their own.
test-lowest: $(VENV)/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)-lowest
	$(BIN)/uv pip install --quiet --python $(VENV)-lowest --resolution lowest-direct -e .
	$(BIN)/uv pip install --quiet --python $(VENV)-lowest $(TEST_TOOLS)
	$(VENV)-lowest/bin/python -m pytest -n auto --maxprocesses 8 --dist worksteal $(LOWEST_TESTS)

bench-waits: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.waits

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

# Pins what pyproject.toml asks for, keeping the present pins where it can.
pins: $(VENV)/.installed-dev
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make pins" --quiet -o requirements.txt

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"biasvar needs Python 3.11 or later; name one with make PYTHON=python3.12")'
	@test -z "$(PINS)" || $(PYTHON) -c 'import platform as p, sys; sys.exit(\
		(sys.version_info >= (3, 15) or (p.system(), p.machine()) == ("Darwin", "x86_64")) and \
		"The pinned libraries are for Python 3.11 to 3.14, on Linux or an Apple-silicon Mac. " \
		"Name another Python with make PYTHON=python3.12, or let pip choose with make PINS=")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.installed: pyproject.toml requirements.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml requirements.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) -e '.[dev]'
	touch $@ $(VENV)/.installed
