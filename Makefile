# Every target sets up what it needs: in .venv, or in the active conda environment.
PYTHON ?= python3
ENVIRONMENT := $(if $(filter-out base,$(CONDA_DEFAULT_ENV)),$(CONDA_PREFIX),.venv)
BIN := $(ENVIRONMENT)/bin
READY := $(ENVIRONMENT)/.ready-$(firstword $(shell pwd | cksum))
BACKENDS := $(ENVIRONMENT)/backends

.PHONY: report test lint lab bench results lock clean

report: $(READY) ## movies, then sst; or STUDY=sample, STUDY=my.toml, STUDY=my.csv
	@$(BIN)/rationales report $(if $(STUDY),"$(STUDY)")

test: $(READY)
	$(BIN)/pytest $(TESTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/nbstripout --verify --keep-id notebooks/*.ipynb

lab: $(READY)
	$(BIN)/jupyter lab notebooks

bench: $(READY) $(if $(filter encoding,$(or $(ROWS),encoding)),$(BACKENDS)/bin/installed)
	$(BIN)/python -m bench $(ROWS)

results: report ## rewrite reports/results from the full run
	$(BIN)/rationales results reports/movies reports/sst

lock: $(READY) ## record the installed versions
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

clean: ## the built-in studies' runs; never surveys, data or cached vectors
	rm -rf reports/movies reports/sst reports/sample reports/.last-run

$(READY): pyproject.toml constraints.txt
	@test -x $(BIN)/python || $(PYTHON) -m venv $(ENVIRONMENT)
	@echo "Installing the packages into $(ENVIRONMENT). The first time this takes a few minutes."
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@

# ONNX and OpenVINO need an older transformers. Where they do not install, bench leaves them out.
$(BACKENDS)/bin/installed: bench/backends.txt | $(READY)
	@echo "Installing ONNX and OpenVINO into $(BACKENDS), to compare with."
	@$(BIN)/python -m venv $(BACKENDS)
	-@$(BACKENDS)/bin/pip install --quiet --requirement $< && touch $@
