# Every target does its own set-up, in .venv.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := setup.py pyproject.toml $(wildcard kernels/*)
TREE := setup.py pyproject.toml README.md LICENSE kernels pyscreen tests
KERNELS := from pyscreen._kernels import SUPPORTED, TARGET;
KERNEL_TESTS := $(CURDIR)/$(BIN)/python -m pytest -q -m kernel

.PHONY: demo test test-checked test-install test-versions sanitize lint bench study clean

demo: .venv/built
	$(BIN)/pyscreen demo

test: .venv/built .venv/group-test
	$(BIN)/python -m pytest -q
	for target in $$($(BIN)/python -c "$(KERNELS) print(*SUPPORTED[:-1])"); do \
	  PYSCREEN_KERNELS=$$target $(BIN)/python -m pytest -q -m kernel || exit; done

test-checked: build/checked-tree
	cd $< && $(KERNEL_TESTS)

# Linux with GCC. The interpreter frees little at exit, so leaks are not looked for.
sanitize: build/sanitized-tree
	cd $< && ASAN_OPTIONS=detect_leaks=0 \
	  LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	  $(KERNEL_TESTS) --capture=sys

# A copy of the project with its kernels built in another mode, for the widest instruction set.
build/%-tree: .venv/built .venv/group-test .venv/group-build FORCE
	mkdir -p $@ && tar cf - --exclude='*.so' $(TREE) | tar xf - -C $@
	cd $@ && PYSCREEN_BUILD=$* \
	  PYSCREEN_TARGETS=$$(cd $(CURDIR) && $(BIN)/python -c "$(KERNELS) print(TARGET)") \
	  $(CURDIR)/$(BIN)/python setup.py -q build_ext --inplace

FORCE:

test-install: .venv/group-packaging
	.ci/test-install $(BIN)/python

test-versions: .venv/group-packaging
	.ci/test-versions $(BIN)/python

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
