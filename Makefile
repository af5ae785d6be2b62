# Every target sets up what it needs: in .venv, or in the active conda environment.
PYTHON ?= python3
ENVIRONMENT := $(if $(filter-out base,$(CONDA_DEFAULT_ENV)),$(CONDA_PREFIX),.venv)
BIN := $(ENVIRONMENT)/bin
READY := $(ENVIRONMENT)/.ready-$(firstword $(shell pwd | cksum))
BACKENDS := $(ENVIRONMENT)/backends
STUDIES := movies sst hatexplain multirc evidence-inference ag-news
RECENT := import sys; sys.exit(sys.version_info < (3, 11))

.PHONY: report test lint lab bench grid choices results lock clean environment

report: $(READY) ## movies, then sst; or STUDY=sample, STUDY=my.toml, STUDY=my.csv
	@$(BIN)/rationales report $(if $(STUDY),"$(STUDY)")

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(TESTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python tests/export_definitions.py .mypy_cache/definitions
	$(BIN)/mypy lib bench .mypy_cache/definitions
	$(BIN)/nbstripout --verify --keep-id notebooks/*.ipynb

lab: $(READY) ## started here, so that links to docs and reports work
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks

bench: $(READY) $(if $(filter encoding,$(or $(ROWS),encoding)),$(BACKENDS)/bin/installed)
	$(BIN)/python -m bench $(ROWS)

grid: $(READY) ## EvidenceNet against the baselines, on corpora of many shapes
	$(BIN)/python -m bench.grid $(SPLIT)

choices: $(READY) ## the settings that were chosen on tune, beside their neighbours
	$(BIN)/python -m bench.choices $(SYSTEMS)

results: $(READY) ## build every public study, and rewrite reports/results from them
	for study in $(STUDIES); do $(BIN)/rationales report $$study || exit; done
	$(BIN)/rationales results $(addprefix reports/,$(STUDIES))

lock: $(READY) ## record the installed versions
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

clean: ## the built-in studies' runs; never surveys, data or cached vectors
	rm -rf $(addprefix reports/,$(STUDIES) sample .last-run)

$(READY): pyproject.toml constraints.txt
	@$(BIN)/python -c "import pip; $(RECENT)" 2>/dev/null || $(MAKE) --no-print-directory environment
	@echo "Installing the packages into $(ENVIRONMENT). The first time this takes a few minutes."
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@

# A new .venv, also in place of one that an earlier try left broken.
environment:
	@test "$(ENVIRONMENT)" = .venv || { echo "The active conda environment needs pip and Python \
	3.11 or later. Make one with: conda env create -f environment.yml" >&2; exit 1; }
	@$(PYTHON) -c "$(RECENT)" || { echo "This needs Python 3.11 or later, which $(PYTHON) is not. \
	Install one and name it, as in: make report PYTHON=python3.11" >&2; exit 1; }
	@$(PYTHON) -m venv --clear .venv || { rm -rf .venv; echo "$(PYTHON) could not make a virtual \
	environment. On Debian or Ubuntu, install python3-venv and try again." >&2; exit 1; }

# ONNX and OpenVINO need an older transformers. Where they do not install, bench leaves them out.
$(BACKENDS)/bin/installed: bench/backends.txt | $(READY)
	@echo "Installing ONNX and OpenVINO into $(BACKENDS), to compare with."
	@$(BIN)/python -m venv $(BACKENDS)
	-@$(BACKENDS)/bin/pip install --quiet --requirement $< && touch $@
