import json
from pathlib import Path

import numpy as np
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_ignore_collect(collection_path, config):
    """The kernels' tests run where the libraries of the others have no build."""
    if config.option.markexpr == "kernel" and collection_path.match("test_*.py"):
        return "mark.kernel" not in collection_path.read_text("utf-8") or None
    return None


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("the real data sets belong to others and are read from ../shared, not here")
    return SHARED


@pytest.fixture(scope="session")
def real_data(shared):
    return lambda name: dict(np.load(shared / "data" / f"{name}.npz"))


@pytest.fixture(scope="session")
def r_outputs(shared):
    return json.loads((shared / "reference" / "r_outputs.json").read_text())


@pytest.fixture
def rng():
    return np.random.default_rng(20270102)
