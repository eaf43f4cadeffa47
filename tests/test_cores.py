"""A call uses the cores that it may, once."""

import math

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pyscreen.data import cores
from pyscreen.data.execution import Execution, as_execution


def blas_threads(_=None):
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, math.inf),
        ({"cpu.max": "max 100000"}, math.inf),
        ({"cpu.max": "150000 100000"}, 1.5),
        ({"jobs/cpu.max": "200000 100000", "jobs/7/cpu.max": "400000 100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
        ({"cpu/old/cpu.cfs_quota_us": "50000", "cpu/old/cpu.cfs_period_us": "100000"}, 0.5),
    ],
)
def test_the_quota_is_the_tightest_of_the_groups(files, expected, tmp_path):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": "3:cpu,cpuacct:/old\n0::/jobs/7"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cores.cpu_quota(tmp_path) == expected


def test_the_quota_bounds_the_default_only(monkeypatch):
    monkeypatch.setattr(cores, "cpu_quota", lambda: 0.5)
    assert (as_execution().threads, as_execution(3).threads) == (1, 3)


@pytest.mark.parametrize("threads", [1, 2])
def test_blas_has_one_thread_during_a_pass_and_its_own_afterwards(threads):
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no threads to limit")
        assert Execution(threads).run(blas_threads, range(4)) == [{1}] * 4
        with pytest.raises(ZeroDivisionError), cores.serial_blas:
            Execution(threads).run(blas_threads, range(2))
            assert blas_threads() == {1}
            raise ZeroDivisionError
        assert blas_threads() == {2}
