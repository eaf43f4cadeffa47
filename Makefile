# Every target does its own set-up, in .venv or, if it needs R, in .r-env.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := setup.py pyproject.toml $(wildcard kernels/*/*)
TREE := setup.py pyproject.toml README.md LICENSE kernels pyscreen r_bridge tests
KERNELS := from pyscreen._kernels import SUPPORTED, TARGET;
KERNEL_TESTS := $(CURDIR)/$(BIN)/python -m pytest -q -m kernel
CONDA ?= $(shell command -v micromamba || command -v conda || true)
WITH_R := PATH="$(CURDIR)/.r-env/bin:$$PATH" RETICULATE_PYTHON="$(CURDIR)/.r-env/bin/python" R_LIBS_USER=NULL

.PHONY: demo test test-checked test-install test-versions sanitize lint docs bench study clean
.PHONY: test-r validate bench-r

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
	PATH="$(CURDIR)/$(BIN):$$PATH" cython-lint $(wildcard kernels/*/*.p[xy][dix])
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/built .venv/group-docs
	$(BIN)/mkdocs build --strict

bench: .venv/built .venv/group-test .venv/group-bench
	for file in benchmarks/bench_*.py; do $(BIN)/python -m benchmarks.$$(basename $$file .py) || exit; done

study: .venv/built .venv/group-test .venv/group-bench
	for file in benchmarks/study_*.py; do $(BIN)/python -m benchmarks.$$(basename $$file .py) || exit; done

test-r: .r-env/built-portable .r-env/pyscreenr
	$(WITH_R) PYSCREEN_KERNELS=portable bash r_bridge/check.sh

# On your own data: make validate ARGS="data.csv --target y"
validate: .r-env/built-all
	$(WITH_R) python -m r_bridge.validate $(ARGS)

bench-r: .r-env/built-all .r-env/pyscreenr
	$(WITH_R) Rscript benchmarks/bench_r.R

clean:
	rm -rf .venv .r-env build dist *.egg-info pyscreen/_kernels/*/*.so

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

.r-env/created: r_bridge/environment.yml
	$(if $(CONDA),,$(error R is installed with micromamba or conda, and neither is on the PATH))
	rm -rf .r-env
	"$(CONDA)" env create -q -y -p "$(CURDIR)/.r-env" -f $<
	touch $@

.r-env/built-portable: export PYSCREEN_TARGETS = portable
.r-env/built-portable .r-env/built-all: .r-env/created $(SOURCES)
	$(WITH_R) python -m pip install -q -e ".[r]" pytest
	touch $@

.r-env/pyscreenr: .r-env/created $(wildcard r_bridge/pyscreenr/[DN]* r_bridge/pyscreenr/R/*)
	$(WITH_R) R CMD INSTALL r_bridge/pyscreenr
	touch $@

.PRECIOUS: .venv/group-%
