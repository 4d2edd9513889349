"""How quick the page is in a real browser, and whether its rows teach as much as a sheet's."""

import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from playwright.sync_api import sync_playwright
from scipy.stats import gmean

from benchmarks.commands import synthetic
from benchmarks.common import parser, publish
from benchmarks.labeling import Table
from fewlabel import Run
from fewlabel.features import TableEncoder
from fewlabel.run.sitting.sitting import LABEL, Sitting

ANSWERS, SEEDS, PER_REFIT, PAUSE = 100, range(2), 3, 0.5
# The time from each Enter to the first frame after another row is in place.
PROBE = """() => {
  window.waits = [];
  const key = () => document.querySelector("main .row")?.dataset.key;
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const before = key();
    const look = () => key() && key() !== before
      ? setTimeout(() => waits.push(performance.now() - event.timeStamp))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, true);
}"""


def sit(browser, source, truth, answers):
    """Seconds to the first row, from each key to the next row, and until each answer is learned."""
    command = [sys.executable, "-m", "fewlabel", "serve", source, "--target", "label"]
    page, start, given, learned = browser.new_page(), time.perf_counter(), [], {}
    server = subprocess.Popen([*command, "--ignore", "n", "--no-browser"], stdout=subprocess.PIPE)

    def note(response):
        if "/turn" in response.url and (classes := response.json()["state"]["classes"]):
            learned.setdefault(sum(count for _, count in classes), time.perf_counter())

    try:
        page.goto(server.stdout.readline().decode())
        page.wait_for_selector("main .row", timeout=600_000)
        first = time.perf_counter() - start
        page.evaluate(PROBE)
        page.on("response", note)
        for _ in range(answers):
            page.keyboard.type(f"{truth[int(page.inner_text('main .row dd'))]}\n")
            given.append(time.perf_counter())
            page.wait_for_timeout(1000 * PAUSE)
        while max(learned, default=0) < answers:
            page.wait_for_timeout(200)
        lags = [min(t for n, t in learned.items() if n > i) - at for i, at in enumerate(given)]
        return first, np.array(page.evaluate("waits")), lags
    finally:
        page.close()
        server.kill()


def speed(name, frame, truth):
    TableEncoder().fit_transform(frame)  # This fills the cache of vectors.
    with TemporaryDirectory() as place, sync_playwright() as playwright:
        frame.with_row_index("n").write_csv(source := Path(place, "rows.csv"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        first, waits, lags = sit(browser, source, truth, ANSWERS)
        again = sit(browser, source, truth, 0)[0]
    times = f"{np.quantile(waits, 0.95):.0f} ms", f"{np.median(lags):.1f} / {max(lags):.1f} s"
    return [name, *times, f"{first:.1f} / {again:.1f} s"]


def through_sheets(run, truth):
    for _ in range(ANSWERS // 20):
        rows = run.suggest(20)
        run.answer(dict(zip(rows["fewlabel_key"], truth[rows["n"].to_numpy()], strict=True)))


def through_page(run, truth):
    """The person gives a few answers in the time that a refit takes."""
    with closing(Sitting(run)) as sitting:
        for done in range(0, ANSWERS, PER_REFIT):
            while not (turn := sitting.turn("tab", LABEL, [])).is_current:
                time.sleep(0.02)
            for card in turn.cards[: min(PER_REFIT, ANSWERS - done)]:
                sitting.answer(card.key, str(truth[int(card.cells[0].value)]), "truth")


def error(path, seed, label):
    table = Table.read(path)
    with TemporaryDirectory() as place:
        run = Run(
            table.frame.with_row_index("n"),
            "label",
            out=place,
            id="n",
            seed=seed,
            numeric_classes=True,
        )
        label(run, table.truth)
        run.label()
        rows = run.labeled().with_columns(truth=table.truth).filter(fewlabel_source="predicted")
    return (rows["fewlabel_label"].cast(int) != rows["truth"]).mean()


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--text", type=Path, help="a folder of Parquet files, for the speed")
    options.add_argument("--tables", type=Path, help="a folder of Parquet files, for the errors")
    arguments = options.parse_args()
    if arguments.text:
        texts = pl.read_parquet(arguments.text / "banking77.parquet").sample(10_000, seed=0)
        X, codes = synthetic(100_000)
        rows = [
            speed("10,000 texts of 77 classes", texts.drop("label"), texts["label"]),
            speed("100,000 × 50", pl.DataFrame(X.round(4)), [f"class {c}" for c in codes]),
        ]
        header = ["Table", "Key to next row, 95th percentile"]
        header += ["Answer to new suggestions, median / most", "First row, new / resumed"]
        publish("page-speed", header, rows, arguments.write)
    if arguments.tables:
        paths = sorted(arguments.tables.glob("*.parquet"))
        ways = through_sheets, through_page
        jobs = (delayed(error)(p, seed, way) for p in paths for way in ways for seed in SEEDS)
        sheets, page = np.reshape(Parallel(-1)(jobs), (len(paths), 2, -1)).mean(axis=2).T
        rows = [
            [
                "Error through the page, over that through sheets",
                f"{gmean((page + 0.01) / (sheets + 0.01)):.2f}",
            ],
            ["Tables on which the page is no worse", f"{np.sum(page <= sheets)} of {len(paths)}"],
        ]
        publish("page-quality", ["After 100 answers", ""], rows, arguments.write)
