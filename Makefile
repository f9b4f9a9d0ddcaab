PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PACKAGES := cli flows tasks report expectations sql readers metrics model

.PHONY: demo test lint benchmark simulate install

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/iaaflow demo
	@echo "To use these commands, first run: . $(BIN)/activate"

test: install
	$(BIN)/pytest -n 2 -q -rs

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict $(addprefix -p iaaflow.,$(PACKAGES))
	$(BIN)/sqlfluff lint sql
	$(BIN)/lint-imports

benchmark: install
	$(BIN)/python benchmarks/speed.py

simulate: install
	$(BIN)/python benchmarks/simulate.py
