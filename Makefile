PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-oldest lint tools clean

demo: .venv/.package
	$(BIN)/mulligan demo

test: .venv/.dev tools
	$(BIN)/pytest -n 3 --dist worksteal

# The adapters' tests again, on the oldest supported version of each runner. One needs the subtests of pytest 9.
test-oldest: .venv/.dev tools
	$(BIN)/python scripts/toolchains.py --oldest
	OLDEST_RUNNERS=1 $(BIN)/pytest -n 2 $(patsubst %,tests/evidence/test_%.py,node mocha ava tap python go) \
		--deselect tests/evidence/test_python.py::test_an_honest_suite_that_mocks_assertions_or_expects_failures_stays_green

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
