import json
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from support import TWINS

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
        "a": "left out (--ignore)",
    }
    assert Path(summary["output"]) == Path("here/labeled.csv")


def test_the_estimate_is_in_the_json_for_any_method(run, tickets):
    for method in ("auto", "poisson"):
        summary = json.loads(run(f"{LABEL} --json --method {method}").stdout)
        low, high = summary["estimated_error_interval"]
        assert 0 <= low <= summary["estimated_error"] < high < 0.3


def test_an_identifier_or_a_labelers_note_changes_no_prediction(run, tickets):
    table = tickets[0].drop("id")
    table.write_csv("plain.csv")
    note = pl.when(pl.col("team").is_not_null()).then("looks like " + pl.col("team"))
    table.with_columns(uuid=pl.format("u{}", pl.int_range(180)), note=note).write_csv("more.csv")
    run("label plain.csv --target team")
    assert "filled only where the label is" in run("label more.csv --target team").stdout
    assert labeled("more.fewlabel")[:, -3:].equals(labeled("plain.fewlabel")[:, -3:])


def test_features_overrides_what_is_left_out(run, tickets):
    columns = json.loads(run(f"{LABEL} --json --features a --features id").stdout)["columns"]
    assert (columns["id"], columns["b"]) == ("number", "left out (not in --features)")


@pytest.mark.parametrize("header", ["from,to\n", ""])
@pytest.mark.parametrize("with_noise", [True, False])
def test_edges_carry_the_labels(run, header, with_noise):
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    ends = [(row, rng.choice(100) * 2 + row % 2) for row in range(200) for _ in range(3)]
    Path("e.csv").write_text(header + "".join(f"n{a},n{b}\n" for a, b in ends) + "n1,ghost\n")
    table = {"node": [f"n{row}" for row in range(200)], "y": [*"ab" * 8, *[None] * 184]}
    pl.DataFrame(table | ({"x": rng.random(200)} if with_noise else {})).write_csv("t.csv")
    assert "'ghost'" in run("label t.csv --target y --edges e.csv --id node").stderr
    assert np.mean((labeled("t.fewlabel")["fewlabel_label"] == "b").to_numpy() == truth) > 0.97
    assert "Pass its column as --id" in run("label t.csv --target y --forget id").stderr
    assert "cannot use" in run("label t.csv --target y --edges e.csv --method tsvm").stderr


def test_evaluate_scores_the_hidden_labels(run, tickets):
    table, teams = tickets
    rng = np.random.default_rng(0)
    table.with_columns(team=teams, luck=rng.permutation(teams)).write_csv("full.csv")
    line = "evaluate full.csv --labels 9 --labels 30 --method auto --method forest --repeats 1"
    real = json.loads(run(f"{line} --target team --json").stdout)["scores"]
    assert [(s["method"], s["labels"]) for s in real] == [
        ("auto", 9), ("auto", 30), ("forest", 9), ("forest", 30)
    ]  # fmt: skip
    assert real[1]["error"] < 0.02
    assert all(
        s["error"] > 0.5 for s in json.loads(run(f"{line} --target luck --json").stdout)["scores"]
    )
    assert "30 labels" in run(f"{line} --target team").stdout
    assert "less than the 180" in run("evaluate full.csv --target team --labels 180").stderr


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
        ("label . --target team --out ../run", "differ in the columns"),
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
    assert printed < 10


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "fewlabel", "label", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--target" in result.stdout
    assert not re.search(r"\b(numpy|sklearn|polars|numba|faiss)\b", result.stderr)


def test_every_format_gives_the_same_labels_in_its_own_form(run, tickets):
    table = tickets[0].with_columns(
        pl.col(list("abcd")).cast(float),
        pl.col("team").replace_strict({"billing": 1, "NA": 2, "-1": 3}),
    )
    table.write_csv("a.csv"), table.write_parquet("b.parquet")
    table.write_ndjson("c.jsonl"), table.write_excel("d.xlsx")
    readers = {"a.csv": pl.read_csv, "b.parquet": pl.read_parquet, "c.jsonl": pl.read_ndjson}
    readers["d.xlsx"] = partial(pl.read_excel, engine="openpyxl")
    outputs = [
        json.loads(run(f"label {name} --target team --json").stdout)["output"] for name in readers
    ]
    results = [
        read(path)[:, -3:].rows() for read, path in zip(readers.values(), outputs, strict=True)
    ]
    assert all(each == results[0] for each in results)
    assert {repr(row[0]) for each in results for row in each} == {"1", "2", "3"}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_column_names_that_look_like_patterns(run, tickets, suffix):
    table = tickets[0].rename({"a": "*", "b": "^b$"})
    getattr(table, f"write_{suffix.replace('jsonl', 'ndjson')}")(f"t.{suffix}")
    columns = json.loads(run(f"label t.{suffix} --target team --ignore * --json").stdout)["columns"]
    assert (columns["* (column 1)"], columns["^b$ (column 2)"]) == ("left out (--ignore)", "number")


def test_a_target_of_lists_and_of_joined_labels(run, tickets):
    table, teams = tickets
    lists = table.with_columns(pl.concat_list("team").list.drop_nulls())
    lists.write_ndjson("t.jsonl")
    assert "from 18 labels" in run("label t.jsonl --target team").stdout
    assert pl.read_ndjson("t.fewlabel/labeled.jsonl")["fewlabel_label"].to_list() == teams.tolist()
    lists.with_columns(pl.concat_list("team", "city")).write_parquet("u.parquet")
    assert "gives each row one label" in run("label u.parquet --target team").stderr
    joined = pl.col("team").replace({"NA": "legal#billing", "-1": "R&D"})
    table.with_columns(joined).write_csv("tickets.csv")
    assert "Note: 'legal#billing' may join several labels" in run(LABEL).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("label --target team", "Missing argument 'FILE'"),
        ("label t.csv", "Missing option '--target'"),
        ("certify", "Missing argument 'RUN'"),
    ],
)
def test_a_missing_argument_is_named(run, line, message):
    result = run(line)
    assert result.exit_code == 2
    assert message in result.stderr


def test_pictures_are_read_by_the_named_model_and_a_missing_one_is_noted(run):
    lines = ["photo,color"]
    for row in range(40):
        Image.new("RGB", (20, 20), (row, 0, 200 * (row % 2))).save(f"{row}.png")
        lines.append(f"{row}.png,{('dark', 'blue')[row % 2] if row < 8 else ''}")
    Path("photos.csv").write_text("\n".join([*lines, "gone.png,"]))
    shutil.copytree(TWINS / "dinov2", "tiny")
    result = run("label photos.csv --target color --image-model tiny")
    assert f"picture (by {Path('tiny').resolve()}): 'photo'" in result.stdout
    assert "1 picture that is missing: 'gone.png'" in result.stderr
    labels = pl.read_csv("photos.fewlabel/labeled.csv")["fewlabel_label"]
    assert labels[:40].to_list() == ["dark", "blue"] * 20
