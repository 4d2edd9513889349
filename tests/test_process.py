"""A fit leaves its process as it found it, and sees the limits that the process has."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from support import blobs, estimator
from threadpoolctl import threadpool_info, threadpool_limits

from fewlabel import limits
from fewlabel.errors import InputError
from fewlabel.process import one_blas_thread
from fewlabel.run.workers import workers


def blas_threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


def test_limits_that_overlap_are_undone_by_the_last_to_end():
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        assert set(blas_threads()) == {1}
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert blas_threads() == before


@pytest.mark.parametrize("method", ["auto", "entropy", "cluster", "neural"])
def test_fits_in_several_threads_agree_and_change_nothing(method):
    X, _, y = blobs()
    alone = estimator(method).fit(X, y).label_distributions_
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(3) as pool:
        before = blas_threads(), list(warnings.filters)
        for model in list(pool.map(lambda _: estimator(method).fit(X, y), range(4))):
            assert_allclose(model.label_distributions_, alone, atol=1e-4)
        assert (blas_threads(), warnings.filters) == before


def test_many_classes_with_one_label_each_draw_no_warning(recwarn):
    X = blobs()[0]
    estimator("auto").fit(X, [*range(25), *[None] * (len(X) - 25)])
    assert not [each for each in recwarn if "unique classes" in str(each.message)]


def test_a_local_cluster_leaves_the_environment_alone():
    before = dict(os.environ)
    with workers("local") as run:
        assert run(os.getenv, [("MALLOC_MMAP_THRESHOLD_",)]) != [None]
        assert os.environ == before
    assert os.environ == before


FORKS = """
import multiprocessing, numpy as np, polars as pl, fewlabel

X, y = np.random.default_rng(0).normal(size=(900, 3)), [0, 1] * 9 + [-1] * 882
model = fewlabel.ClusterThenLabelClassifier()

def fit(as_frame):
    try:
        return len(model.fit_predict(pl.DataFrame(X) if as_frame else X, y))
    except ValueError as error:
        return "spawn" in str(error)

def in_child(as_frame):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply_async(fit, [as_frame]).get(60))

fit(False), in_child(True), fit(True), in_child(False), in_child(True)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_child_works_or_names_spawn():
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", FORKS], env=environment, capture_output=True)
    assert done.stdout.split() == [b"900", b"900", b"True"], done.stderr


@pytest.mark.parametrize(
    ("own", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/jobs/one", "jobs/memory.max"),
        ("5:memory:/docker/abc", "memory/memory.limit_in_bytes"),
        ("6:cpu:/\n5:memory:/jobs/one", "memory/jobs/one/memory.limit_in_bytes"),
    ],
)
def test_the_memory_check_sees_a_container_limit(tmp_path, monkeypatch, own, file):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / file).write_text("1000000\n")
    (tmp_path / "own").write_text(own + "\n")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    limits.check_memory(Path("table.csv"), 1_000_000)
    with pytest.raises(InputError, match="memory"):
        limits.check_memory(Path("table.csv"), 1_000_001)
