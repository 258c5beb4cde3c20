PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint bench install-check lowest-check

demo: .venv/installed
	$(BIN)/platmag demo

test: .venv/installed-test
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	scripts/check_package.sh $(BIN)

bench: .venv/installed-test .venv/installed-bench
	$(BIN)/pytest tests/benchmarks/test_*.py --benchmark-columns=min,mean,rounds $(BENCH)

install-check: .venv/installed-packaging
	scripts/check_installs.sh $(BIN)

lowest-check: .venv/installed-packaging
	scripts/check_lowest.sh $(BIN) --numprocesses 2

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
