import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fewlabel.run.methods import METHODS

LABEL = "label tickets.csv --target team"


def labeled(folder="tickets.fewlabel"):
    return pl.read_csv(Path(folder, "labeled.csv"), infer_schema=False)


@pytest.mark.parametrize("method", METHODS)
def test_every_row_is_labeled_and_every_cell_kept(run, tickets, method):
    table, teams = tickets
    result = run(f"{LABEL} --method {method}")
    assert "Labeled 162 rows from 18 labels" in result.stdout
    assert "Reading tickets.csv" in result.stderr
    output = labeled()
    assert output.columns[-3:] == ["fewlabel_label", "fewlabel_confidence", "fewlabel_source"]
    assert output[:, :-3].equals(table)
    assert np.mean(output["fewlabel_label"].to_numpy() == teams) > 0.95
    assert (output["fewlabel_source"] == "given").equals(table["team"].is_not_null())


def test_json_is_alone_on_standard_output(run, tickets):
    summary = json.loads(run(f"{LABEL} --json --out here --ignore a").stdout)
    assert (summary["rows"], summary["given"], summary["predicted"]) == (180, 18, 162)
    assert summary["columns"] == dict.fromkeys("bcd", "number") | {
        "id": "left out (identifier)",
        "city": "category",
    }
    assert Path(summary["output"]) == Path("here/labeled.csv")


def test_feeding_the_output_back_in_changes_nothing(run, tickets):
    run(LABEL)
    run("label tickets.fewlabel/labeled.csv --target team --out again")
    assert labeled("again").equals(labeled())


def test_typed_labels(run):
    Path("t.csv").write_text("x,y\n1,Spam\n1.1,spam \n1.2,Spam\n9,ham\n9.1,?\n8,\n")
    result = run("label t.csv --target y")
    assert labeled("t.fewlabel")["fewlabel_label"][:3].to_list() == ["Spam"] * 3
    assert "--keep-case" in result.stderr
    assert "--unlabeled '?'" in result.stderr
    run("label t.csv --target y --keep-case --unlabeled ?")
    expected = ["Spam", "spam", "Spam", "ham", "ham", "ham"]
    assert labeled("t.fewlabel")["fewlabel_label"].to_list() == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("label nothing.csv --target team", "nothing.csv does not exist"),
        ("label . --target team", "is a folder"),
        ("label tickets.csv --target taem", "Did you mean 'team'?"),
        ("label tickets.csv --target a", "looks like a measurement"),
        ("label odd.csv --target age", "looks like a measurement"),
        ("label odd.csv --target blank", "has no labels"),
        ("label odd.csv --target one", "only one class, 'x'"),
        (f"{LABEL} --method magic", "choose one of"),
        (f"{LABEL} --out odd.csv", "is a file"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(run, tickets, line, message):
    ages = np.random.default_rng(0).integers(18, 80, 40)
    Path("odd.csv").write_text("age,blank,one\n" + "".join(f"{age},,x\n" for age in ages))
    result = run(line)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr.splitlines()[-1]
    assert sorted(path.name for path in Path().iterdir()) == ["odd.csv", "tickets.csv"]


def test_demo_prints_the_error_of_the_file_that_it_wrote(run):
    from sklearn.datasets import load_digits

    printed = float(re.search(r"True error.*?([\d.]+)%", run("demo").stdout)[1])
    output = pl.read_csv("fewlabel-demo/digits.fewlabel/labeled.csv", infer_schema_length=None)
    wrong = output["fewlabel_label"].to_numpy() != load_digits().target
    assert printed == pytest.approx(100 * wrong.sum() / output["digit"].null_count(), abs=0.05)
    assert printed < 30


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "fewlabel", "label", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--target" in result.stdout
    assert not re.search(r"\b(numpy|sklearn|polars|numba|faiss)\b", result.stderr)
