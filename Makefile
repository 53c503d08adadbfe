PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint tools clean

demo: .venv/.package
	$(BIN)/mulligan demo

test: .venv/.dev tools
	$(BIN)/pytest -n 3 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Test runners, agent CLIs and servers that the tests drive, pinned, in .tools/.
tools: $(BIN)/python
	$(BIN)/python scripts/toolchains.py

clean:
	rm -rf .venv .tools dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.package: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[dev]"
	touch $@ .venv/.package
