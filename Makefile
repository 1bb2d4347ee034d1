# Each target sets up the virtual environment that it needs. Only Python 3.11 or later and make are assumed.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Ahead of time, since an installed pylit has its bytecode even where Python may not write any.
COMPILE = $(BIN)/python -m compileall -q pylit filecheck

.PHONY: smoke test lint bench clean

smoke: $(VENV)/.has-pylit
	@$(COMPILE)
	$(BIN)/pylit smoke/

test: $(VENV)/.has-test
	@$(COMPILE)
	$(BIN)/pytest -n auto --dist loadfile -ra $(ARGS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench
	@$(COMPILE)
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/hard_checks.py

clean:
	rm -rf $(VENV) .pylit

# The pip that comes with Python 3.11 writes commands that import `re`, which would be a third of filecheck's start-up.
$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade pip

$(VENV)/.has-pylit: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
