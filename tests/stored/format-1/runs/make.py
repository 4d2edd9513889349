"""Made the run folders beside it, with release 0.1.0 on the path. Each table is random numbers."""

import csv
import json
import random
import sys
from contextlib import chdir
from pathlib import Path

from openpyxl import load_workbook
from typer.testing import CliRunner

from fewlabel.cli import app

CASES = {
    "suggested": "t.csv",
    "open-audit": "t.csv",
    "certified": "t.csv",
    "misread": "t.csv",
    "partitions": "t",
    "restarting-ids": "t --id id",
    "linked": "t.csv --id id --edges links.csv --ignore when",
    "twins": "t.csv",
    "units": "t.csv",
    "lists": "t.jsonl",
}


def truth(row, case):
    """A person's answer for a row. The rare class shows in the seconds alone."""
    if str(row["when"]).endswith(":30"):
        return "A-" if case == "misread" else "rare"
    return "A+" if float(row["x"]) < 2.5 else "other"


def rows_for(case, rng):
    rows = []
    for number in range(100):
        x, second = 5 * (number % 2) + rng.random(), 30 * (number > 7 and number % 5 == 0)
        when = f"2024-03-{rng.randrange(13, 29)} 10:{rng.randrange(60):02}:{second:02}"
        row = {"x": f"{x:.3f}", "y": f"{rng.random():.2f}", "when": when}
        if case == "twins" and number >= 50:
            row = dict(rng.choice(rows[8:50]))
            row["when"] = row["when"][:-2] + rng.choice(["00", "30"])
        if case in ("linked", "restarting-ids"):
            row["id"] = f"n{number % 50 if case == 'restarting-ids' else number}"
        if case == "lists":
            row |= {"x": float(row["x"]), "vector": [round(x, 1), 0.5], "tags": ["a", "b"][: x > 5]}
        rows.append(row | {"team": truth(row, case) if number < 8 else ""})
    return rows


def write_csv(path, rows):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_source(case, source, rows):
    if case == "lists":
        source.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif not source.suffix:
        write_csv(source / "a.csv", rows[:50])
        write_csv(source / "b.csv", rows[50:])
    else:
        units = [{"x": "kg", "y": "cm", "when": "", "team": ""}] * (case == "units")
        write_csv(source, units + rows)
    if case == "linked":
        write_csv(Path("links.csv"), [{"a": f"n{n}", "b": f"n{n + 2}"} for n in range(98)])


def fill(sheet, case):
    if sheet.suffix == ".csv":
        rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
        write_csv(sheet, [r | {"team": "" if r["x"] == "kg" else truth(r, case)} for r in rows])
        return
    book = load_workbook(sheet)
    header, *rows = book.active.iter_rows()
    for row in rows:
        row[0].value = truth({h.value: c.value for h, c in zip(header, row, strict=True)}, case)
    book.save(sheet)


def run(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert not result.exit_code, result.output


def make(case, arguments):
    write_source(case, Path(arguments.split()[0]), rows_for(case, random.Random(0)))
    arguments, sheets = f"{arguments} --target team", Path("t.fewlabel/sheets")
    form = "xlsx" if case == "suggested" else "csv"
    if case != "restarting-ids":
        run(f"suggest {arguments} --rows 14 --format {form} --text-model none")
        fill(sheets / f"suggest-1.{form}", case)
    if case == "suggested":
        return
    method = "harmonic" if case == "linked" else "gaussian-em"
    run(f"label {arguments} --text-model none --method {method}")
    run("audit t.fewlabel --rows 40 --max-error 0.3 --format csv")
    fill(sheets / "audit-1.csv", case)
    if case in ("certified", "misread"):
        run("certify t.fewlabel")
    Path("t.fewlabel/report.html").unlink()  # Nothing reads it.


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        (place := Path(__file__).parent / case).mkdir()
        with chdir(place):
            make(case, CASES[case])
