# Every target does its own set-up, in .venv.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := setup.py pyproject.toml $(wildcard kernels/*)

.PHONY: demo test lint bench study clean

demo: .venv/built
	$(BIN)/pyscreen demo

test: .venv/built .venv/group-test
	$(BIN)/python -m pytest -q

lint: .venv/built .venv/group-test .venv/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint kernels/*.pyx kernels/*.px[di]
	$(BIN)/mypy

bench: .venv/built .venv/group-test .venv/group-bench
	for file in benchmarks/bench_*.py; do $(BIN)/python -m benchmarks.$$(basename $$file .py) || exit; done

study: .venv/built .venv/group-test .venv/group-bench
	for file in benchmarks/study_*.py; do $(BIN)/python -m benchmarks.$$(basename $$file .py) || exit; done

clean:
	rm -rf .venv build dist *.egg-info pyscreen/_kernels/*/*.so

.venv/created:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q "pip>=25.1"
	touch $@

.venv/built: .venv/created $(SOURCES)
	@echo "Installing pyscreen and compiling its kernels, which takes a few minutes"
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/group-%: .venv/created pyproject.toml
	$(BIN)/python -m pip install -q --group $*
	touch $@

.PRECIOUS: .venv/group-%
