# Each target sets up the virtual environment first, and again when pyproject.toml changes.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs benchmark

demo: .venv/installed
	$(BIN)/plait python examples/demo.py

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# mypy misreads `x[(*a, b)]` on Python 3.10, and that Python's NumPy has faulty stubs.
lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	if $(BIN)/python -V | grep -q ' 3\.10\.'; then echo "Skipping mypy, which needs Python 3.11 here."; else $(BIN)/mypy; fi
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/python -m tools.compatibility

# For example: make benchmark ARGS="mlp_train --peer tensorflow"
benchmark: .venv/installed
	$(BIN)/python benchmarks/compare.py $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(BIN)/python -m compileall -q src
	touch $@ .venv/installed
