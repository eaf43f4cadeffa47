# What test-arm and test-windows share. They run from the root of the checkout, on x86-64 Debian.
# Their first argument is a Python with the build tools; the others go to pytest.
set -euo pipefail
python=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
shift
# Outside both the checkout and the temporary folder: a Wine prefix links to the root of the disk.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pyscreen
unset PYTHONPATH PYSCREEN_KERNELS OPENBLAS_CORETYPE
export OPENBLAS_NUM_THREADS=1

# install_python PREFIX PLATFORM VERSION
install_python() {
    [ -d "$1/conda-meta" ] && return
    command -v micromamba >/dev/null || { echo "This needs micromamba on the PATH" >&2; exit 1; }
    CONDA_OVERRIDE_GLIBC=2.28 micromamba create -q -y -p "$1" --platform "$2" \
        --override-channels -c conda-forge "python=$3" || { rm -rf "$1"; exit 1; }
}

# install_wheels FOLDER VERSION PIP_OPTION...: the project's dependencies and the tests'.
install_wheels() {
    local folder=$1 version=$2 wanted
    shift 2
    wanted=$("$python" -c 'import tomllib
found = tomllib.load(open("pyproject.toml", "rb"))
print(*found["project"]["dependencies"], *found["dependency-groups"]["kernel-test"], sep="\n")
print("colorama", "tzdata", sep="\n")')  # for Windows, as pip reads markers for this machine
    [ "$wanted" = "$(cat "$folder/wanted.txt" 2>/dev/null)" ] && return
    "$python" -m pip install -q --no-compile --no-warn-conflicts --only-binary :all: --upgrade \
        --python-version "$version" --target "$folder" "$@" -r <(echo "$wanted")
    echo "$wanted" >"$folder/wanted.txt"
}

# run_tests PYTHON PYTEST_ARGUMENT...: the demo, then the tests on each instruction set built.
run_tests() {
    local emulated=$1 targets target
    shift
    [ $# -gt 0 ] || set -- -m kernel
    targets=$("$emulated" -c 'from pyscreen._kernels import SUPPORTED; print(*SUPPORTED, end="")')
    "$emulated" -m pyscreen demo
    for target in $targets; do
        echo "== $target"
        PYSCREEN_KERNELS=$target "$emulated" -m pytest -q -n auto "$@"
    done
}
