"""Folders of partitions, in one process and on a real scheduler with workers on loopback."""

import json
import os
import shutil
import signal
import socket
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from distributed import LocalCluster
from support import blobs

from fewlabel.run.source import dataset

LABEL = "label parts --target team"


@pytest.fixture(scope="module")
def cluster():
    settings = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **settings) as cluster:
        yield cluster


def split(table, size, suffix="csv"):
    Path("parts").mkdir()
    for number, part in enumerate(table.iter_slices(size)):
        getattr(part, f"write_{suffix}")(f"parts/part-{number:02}.{suffix}")


@pytest.mark.parametrize("on_cluster", [False, True])
def test_the_whole_loop(run, tickets, answer, cluster, monkeypatch, on_cluster):
    (table, teams), where = tickets, f"--scheduler {cluster.scheduler_address}" * on_cluster
    monkeypatch.setattr(dataset, "SAMPLE_ROWS", 90)
    split(table, 45)
    table.clear().write_csv("parts/empty.csv")
    Path("parts/_SUCCESS").touch()
    answer(json.loads(run(f"suggest parts --target team --json {where}").stdout)["sheet"])
    hunt = json.loads(run(f"suggest parts --target team --find NA --json {where}").stdout)
    assert set(teams[list(map(int, answer(hunt["sheet"], lambda a: [None] * len(a))))]) == {"NA"}
    assert "Labeled 142 rows from 38 labels" in run(f"{LABEL} {where}").stdout
    asked = answer(
        json.loads(run(f"audit parts.fewlabel --rows 80 --json {where}").stdout)["sheet"]
    )
    assert {int(row) // 45 for row in asked} == {0, 1, 2, 3}
    assert json.loads(run(f"certify parts.fewlabel --json {where}").stdout)["errors"] == 0
    run(f"predict parts.fewlabel parts --out new {where}")
    for folder in ("new", "parts.fewlabel/labeled"):
        output = pl.read_csv(f"{folder}/*.csv", infer_schema=False)
        assert output.select(table.columns).equals(table)
        assert output["fewlabel_label"].to_list() == teams.tolist()
    assert set(output["fewlabel_accepted"]) == {"true"}


def test_a_killed_worker_loses_and_doubles_no_row(run, cluster):
    X, truth, y = blobs(sizes=(20_000, 20_000), labels=10)
    table = pl.DataFrame(X).with_columns(
        team=pl.Series(y, nan_to_null=True), row=pl.int_range(len(y))
    )
    split(table, 1000, "parquet")
    killed = []

    def kill_once_writing():
        deadline = time.monotonic() + 120
        while (
            not list(Path().glob("parts.fewlabel/.draft/labeled/part*"))
            and time.monotonic() < deadline
        ):
            time.sleep(0.005)
        killed.append(next(iter(cluster.workers.values())).pid)
        os.kill(killed[0], signal.SIGKILL)

    threading.Thread(target=kill_once_writing, daemon=True).start()
    result = run(f"{LABEL} --method gaussian-em --scheduler {cluster.scheduler_address}")
    assert (result.exit_code, len(killed)) == (0, 1)
    output = pl.read_parquet("parts.fewlabel/labeled/*")
    assert output["row"].to_list() == list(range(len(y)))
    assert output["fewlabel_label"].to_list() == truth.tolist()


def test_mistakes(run, tickets, cluster):
    split(tickets[0], 90)
    tickets[0].rename({"city": "town"}).write_csv("parts/part-02.csv")
    message = run(f"{LABEL} --scheduler {cluster.scheduler_address}").stderr
    assert "part-02.csv and the first partition differ in the columns 'city', 'town'" in message
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        message = run(f"{LABEL} --scheduler tcp://127.0.0.1:{deaf.getsockname()[1]}").stderr
    assert "No Dask scheduler answers" in message
    assert not Path("parts.fewlabel").exists()


def test_a_file_too_big_for_memory_is_pointed_to_partitions(run, tickets, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=1000))
    assert "--scheduler" in run("label tickets.csv --target team").stderr


def test_a_source_that_is_split_anew_keeps_its_answers_and_no_old_rows(run, tickets, answer):
    split(tickets[0], 45)
    answer(json.loads(run("suggest parts --target team --json").stdout)["sheet"])
    run(LABEL)
    Path("parts.fewlabel/labeled/part-03.csv").write_text("corrections")
    shutil.rmtree("parts")
    split(tickets[0].reverse(), 100)
    assert "from 38 labels" in run(LABEL).stdout
    assert len(pl.read_csv("parts.fewlabel/labeled/*", infer_schema=False)) == 180
    assert Path("parts.fewlabel/labeled.edited/part-03.edited-1.csv").read_text() == "corrections"


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (pl.int_range(180) % 90, "repeats '0', in row 2 of part-00.csv and row 2 of part-01.csv"),
        (pl.int_range(180).replace(100, None), "blank in row 12 of part-01.csv"),
    ],
)
def test_identifiers_must_identify(run, tickets, monkeypatch, ids, message):
    monkeypatch.setattr(dataset, "SAMPLE_ROWS", 20)
    split(tickets[0].with_columns(id=ids), 90)
    assert message in run(f"{LABEL} --id id").stderr
