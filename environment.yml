# conda env create -f environment.yml && conda activate rationales
name: rationales
channels:
  - conda-forge
dependencies:
  - python=3.11
  - make
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
