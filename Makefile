PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test benchmark-setup

demo: .venv/.core
	$(BIN)/fewlabel demo

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto

benchmark-setup: .venv/.benchmarks

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.test .venv/.benchmarks: .venv/.%: .venv/.core
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
