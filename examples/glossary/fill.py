"""Play the person who answers: fill the blank cells of a run's CSV sheets from truth.csv.

    python fill.py feelings.fewlabel

It answers "feeling" or "other", as the guide to a rare class asks.
"""

import csv
import sys
from pathlib import Path


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def main(run):
    truth = {row["word"]: row["topic"] for row in read(Path(__file__).with_name("truth.csv"))}
    sheets = {path: read(path) for path in sorted(Path(run, "sheets").glob("*.csv"))}
    unfilled = [path for path, rows in sheets.items() if not all(row["topic"] for row in rows)]
    if not unfilled:
        sys.exit(f"{run} has no CSV sheet with a blank answer. Write one with --format csv.")
    for path in unfilled:
        blank = [row for row in sheets[path] if not row["topic"]]
        for row in blank:
            row["topic"] = "feeling" if truth[row["word"]] == "feeling" else "other"
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, blank[0])
            writer.writeheader()
            writer.writerows(sheets[path])
        hits = sum(row["topic"] == "feeling" for row in blank)
        print(f"Answered {len(blank)} rows of {path.name}, {hits} of them with 'feeling'.")


if __name__ == "__main__":
    main(*sys.argv[1:])
