"""A partitioned data set on a real scheduler and workers: one, two, and two with one killed."""

import json
import os
import resource
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import psutil
from distributed import Client

from benchmarks.commands import as_frame, fewlabel, synthetic
from benchmarks.common import parser, publish
from fewlabel.run.workers import WORKER_ENVIRONMENT

PARTITION_ROWS, COLUMNS = 250_000, 10


def start(stack, *words):
    command = [
        sys.executable,
        "-m",
        "dask",
        *map(str, words),
        "--host",
        "127.0.0.1",
        "--no-dashboard",
    ]
    process = subprocess.Popen(
        command, stderr=subprocess.DEVNULL, env=os.environ | WORKER_ENVIRONMENT
    )
    stack.callback(process.wait)
    stack.callback(process.terminate)


def run(folder, n_partitions, n_workers, kill=False):
    with ExitStack() as stack, TemporaryDirectory() as place:
        data, out, file = Path(place, "data"), Path(place, "run"), Path(place, "scheduler.json")
        data.mkdir()
        for part in sorted(folder.iterdir())[:n_partitions]:
            (data / part.name).symlink_to(part)
        start(
            stack,
            "scheduler",
            "--port",
            0,
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            file,
        )
        for _ in range(n_workers):
            start(
                stack, "worker", "--scheduler-file", file, "--nthreads", 1, "--memory-limit", "2GB"
            )
        with Client(scheduler_file=file) as client:
            client.wait_for_workers(n_workers)
            address, pids = client.scheduler.address, list(client.run(os.getpid).values())

            def kill_midway():
                while len(list(out.glob(".draft/labeled/part*"))) < n_partitions // 2:
                    time.sleep(0.2)
                time.sleep(1)
                psutil.Process(pids[0]).kill()

            if kill:
                threading.Thread(target=kill_midway, daemon=True).start()
            took, _, output = fewlabel(
                "label",
                data,
                "--target",
                "label",
                "--id",
                "row",
                "--out",
                out,
                "--scheduler",
                address,
                "--json",
            )
            peaks = client.run(
                lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
            )
            restarted = len(set(pids) - set(client.run(os.getpid).values()))
        rows = (
            pl.scan_parquet(out / "labeled/*")
            .drop_nulls("fewlabel_label")
            .select("row")
            .collect()["row"]
        )
        whole = rows.equals(pl.Series(range(json.loads(output)["rows"])))
    return [
        f"{len(rows):,}",
        n_workers,
        restarted,
        f"{took:.0f} s",
        f"{max(peaks.values()):.1f} GB",
        "yes" if whole else "NO",
    ]


if __name__ == "__main__":
    options = parser(__doc__)
    arguments = options.parse_args()
    with TemporaryDirectory() as folder:
        for number in range(40):
            part = as_frame(*synthetic(PARTITION_ROWS, COLUMNS, 4, seed=number), 5)
            part = part.with_columns(row=pl.int_range(PARTITION_ROWS) + number * PARTITION_ROWS)
            part.write_parquet(Path(folder, f"part-{number:02}.parquet"))
        rows = [
            run(Path(folder), 40, 1),
            run(Path(folder), 40, 2),
            run(Path(folder), 8, 2, kill=True),
        ]
    header = [
        "Rows",
        "Workers",
        "Killed midway",
        "Time",
        "A worker's peak",
        "Every row once, in order",
    ]
    publish("cluster", header, rows, arguments.write)
