# Every target does its own set-up, in .venv or, if it needs R, in .r-env.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := setup.py pyproject.toml $(wildcard kernels/*/*)
TREE := setup.py pyproject.toml README.md LICENSE kernels pyscreen r_bridge tests benchmarks
PY := $(CURDIR)/$(BIN)/python
BUILD := $(PY) setup.py -q build_ext --inplace
PYTEST := $(PY) -m pytest -q -n auto
KERNEL_TESTS := $(PYTEST) -m kernel
# The instruction sets that this CPU runs, other than its widest and the one-lane fallback.
NARROWER = $(shell $(PY) -c "from pyscreen._kernels import cpu; print(*cpu.runnable_targets()[1:-1])")
# A checkout needs only its own CPU's kernels.
NATIVE := PYSCREEN_TARGETS=$(or $(PYSCREEN_TARGETS),native)
INSTALL := $(PY) -m pip install -q --no-compile
export PIP_DISABLE_PIP_VERSION_CHECK = 1
CONDA ?= $(shell command -v micromamba || command -v conda || true)
WITH_R := PATH="$(CURDIR)/.r-env/bin:$$PATH" RETICULATE_PYTHON="$(CURDIR)/.r-env/bin/python" R_LIBS_USER=NULL

.PHONY: demo test test-checked test-install test-versions sanitize lint docs bench study clean
.PHONY: test-clang test-scalar test-avx512 test-arm test-windows test-r validate bench-r

demo: .venv/built
	$(BIN)/pyscreen demo

test: .venv/built .venv/group-test
	$(PYTEST)
	for target in $(NARROWER); do \
	  PYSCREEN_TARGETS=$$target $(BUILD) && PYSCREEN_KERNELS=$$target $(KERNEL_TESTS) || exit; done

test-checked: build/checked-tree .venv/built .venv/group-test
	cd $< && PYSCREEN_BUILD=checked $(NATIVE) $(BUILD) && $(KERNEL_TESTS)

# Linux with GCC. The interpreter frees little at exit, so leaks are not looked for.
sanitize: build/sanitized-tree .venv/built .venv/group-test
	cd $< && PYSCREEN_BUILD=sanitized $(NATIVE) $(BUILD) && ASAN_OPTIONS=detect_leaks=0 \
	  LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	  $(KERNEL_TESTS) -n 0 --capture=sys

test-scalar: build/scalar-tree .venv/built .venv/group-test
	cd $< && PYSCREEN_TARGETS=scalar $(BUILD) && $(KERNEL_TESTS)

test-clang: build/clang-tree .venv/built .venv/group-test
	command -v clang || .ci/debian-packages clang
	cd $< && CC=clang $(NATIVE) $(BUILD) && $(KERNEL_TESTS)

# For a CPU with AVX2 only. The AVX-512 kernels are compiled, and then tested at their full width
# in the place of the AVX2 ones, with SIMDe's plain C for each intrinsic.
test-avx512: build/avx512-tree .venv/built .venv/group-test
	.ci/debian-packages libsimde-dev
	cd $< && PYSCREEN_TARGETS=avx512 $(BUILD) && PYSCREEN_TARGETS=avx2 \
	  CPPFLAGS="-DPYSCREEN_AVX512 -DPYSCREEN_SIMDE -Wno-psabi" $(BUILD) && $(KERNEL_TESTS)

# Other tests than the kernels': make test-windows ARGS=tests/test_cli.py
test-arm test-windows: test-%: build/%-tree
	.ci/$@ $(PY) $(ARGS)

# A copy of the project, in which to build the kernels in another way.
build/%-tree: .venv/build-tools FORCE
	mkdir -p $@ && cd $@ && find . -path ./build -prune -o -type f -exec rm {} +
	tar cf - --exclude='*.so' --exclude=__pycache__ $(TREE) | tar xf - -C $@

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
	$(BIN)/zensical build --clean --strict

bench: .venv/built .venv/group-test .venv/group-bench
	for file in benchmarks/bench_*.py; do $(BIN)/python -m benchmarks.$$(basename $$file .py) || exit; done

study: .venv/built .venv/group-test .venv/group-bench .r-env/created
	for file in benchmarks/study_*.py; do $(WITH_R) $(PY) -m benchmarks.$$(basename $$file .py) || exit; done

test-r: .r-env/built .r-env/pyscreenr
	$(WITH_R) bash r_bridge/check.sh

# On your own data: make validate ARGS="data.csv --target y"
validate: .r-env/built
	$(WITH_R) python -m r_bridge.validate $(ARGS)

bench-r: .r-env/built .r-env/pyscreenr
	$(WITH_R) Rscript benchmarks/bench_r.R

clean:
	rm -rf .venv .r-env build dist *.egg-info pyscreen/_kernels/*/*.so

# A pip that is already there installs the new one in half the time that ensurepip takes.
.venv/created:
	$(PYTHON) -m venv --without-pip .venv
	$(PYTHON) -m pip --python $(PY) install -q --no-compile "pip>=25.1" 2>/dev/null \
	  || { $(PYTHON) -m venv .venv && $(INSTALL) "pip>=25.1"; }
	touch $@

# The build tools live in .venv, so that later builds are incremental. The package and its
# dependencies are installed while the kernels compile.
.venv/built: .venv/build-tools $(SOURCES)
	@echo "Installing pyscreen and compiling its kernels for this CPU"
	PYSCREEN_TARGETS=none $(INSTALL) --no-build-isolation -e . & installing=$$!; \
	  $(NATIVE) $(BUILD); status=$$?; wait $$installing && exit $$status
	touch $@

.venv/build-tools: .venv/created pyproject.toml
	$(PY) -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")' \
	  | $(INSTALL) -r /dev/stdin
	touch $@

.venv/group-%: .venv/created pyproject.toml
	$(INSTALL) --group $*
	touch $@

.r-env/created: r_bridge/environment.yml
	$(if $(CONDA),,$(error R is installed with micromamba or conda, and neither is on the PATH))
	rm -rf .r-env
	"$(CONDA)" env create -q -y -p "$(CURDIR)/.r-env" -f $<
	touch $@

.r-env/built: .r-env/created $(SOURCES)
	$(WITH_R) $(NATIVE) python -m pip install -q -e ".[r]" pytest
	touch $@

.r-env/pyscreenr: .r-env/created $(wildcard r_bridge/pyscreenr/[DN]* r_bridge/pyscreenr/R/*)
	$(WITH_R) R CMD INSTALL r_bridge/pyscreenr
	touch $@

.PRECIOUS: .venv/group-%
