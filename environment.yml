# From the top of a checkout: conda env create -f environment.yml
# Snakemake is not on conda-forge, so pip installs the same pinned versions as `make` does.
name: biasvar
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - -c requirements.txt
      - -e .
