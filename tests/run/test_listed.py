"""A run that starts from the names of its classes."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from openpyxl import load_workbook

from fewlabel import AutoClassifier, Run
from fewlabel.defaults import MULTILINGUAL_MODEL
from fewlabel.errors import InputError
from fewlabel.run.options import Source
from fewlabel.run.source.listed import read_listed

WORDS = {
    "Billing": "billing invoice charge card fee",
    "login": "login password locked account reset",
    "Zubehör": "zubehör cable charger case strap",
}
FILES = {
    "lines.txt": "Billing\nlogin\nZubehör\n".encode(),
    "windows.txt": " Billing \r\n\r\nlogin\r\nZubehör\r\nbilling".encode("cp1252"),
    "notepad.txt": "Billing\r\nlogin\r\nZubehör".encode("utf-16"),
    "column.csv": '\ufeff"Billing",\n"login",\n"Zubehör",\n,\n'.encode(),
    "header.csv": "Name\nBilling\nlogin\nZubehör\n".encode(),
    "table.csv": "description;name\nfee, card;Billing\n;login\ncable;Zubehör\n".encode(),
    "titled.csv": "sep=;\nOur teams;\nname;keywords\nBilling;fee\nlogin;\nZubehör;\n".encode(),
    "quoted.txt": '"Billing"\n"login"\n"Zubehör"'.encode(),
    "table.jsonl": b"\n".join(b'{"name": "%s"}' % name.encode() for name in WORDS),
}


@pytest.fixture
def truth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, truth = np.random.default_rng(0), list(WORDS) * 50
    filler = ["please", "help", "with", "my", "the", "today", "thanks", "again"]
    texts = [
        " ".join(rng.permutation([*rng.choice(WORDS[name].split(), 5), *rng.choice(filler, 5)]))
        for name in truth
    ]
    pl.DataFrame({"text": texts}).with_row_index("n").write_csv("tickets.csv")
    return truth


def start(classes):
    return Run("tickets.csv", "team", classes=classes, text_model=None, id="n")


@pytest.mark.filterwarnings("ignore:Row 1 of header.csv")
@pytest.mark.parametrize("name", FILES)
def test_every_form_of_the_file_gives_the_same_classes(tmp_path, name):
    (file := tmp_path / name).write_bytes(FILES[name])
    assert list(read_listed(Source(file, "team", classes=file))) == list(WORDS)


@pytest.mark.parametrize("name", ["table.csv", "list", "dict"])
def test_every_form_of_the_list_labels_the_table_with_no_label(truth, name):
    Path(name).write_bytes(FILES.get(name, b""))
    summary = start({"list": list(WORDS), "dict": WORDS}.get(name, name)).label()
    assert (summary.given, summary.estimated_error) == (0, None)
    assert summary.verdict == "There is no estimate of the error yet."
    labels = Run.open("tickets.fewlabel").labeled()["fewlabel_label"]
    assert (labels == pl.Series(truth)).mean() > 0.9


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "team\nBilling\nlogin", "may be a header"),
        ("a.csv", "label,text\nBilling,fees\nlogin,keys", "may be a header"),
        ("a.csv", "Billing,fees\nlogin,keys", "more than a name"),
        ("a.txt", "Billing: fees\nlogin: keys", "more than a name"),
        ("a.txt", "Class names\nBilling\nlogin", "may be a header"),
        ("a.txt", "Teams:\nBilling\nlogin", "may be a header"),
        ("a.txt", "Message types\nBilling\nLogin", "'Message types', may be a header"),
        ("a.csv", "ticket_category\nBilling\nLogin", "may be a header"),
        ("a.txt", "List of queues\nBilling\nLogin", "may be a header"),
        ("a.txt", "Our queues\nbilling\nlogin", "may be a header"),
        ("a.txt", "Queues:\nBilling\nLogin", "may be a header"),
        ("a.txt", "Queues\n======\nBilling\nLogin", "may be a header"),
        ("a.txt", "name\naddress\nphone", "'name', may be a header.*If it is a class"),
        ("a.txt", "# ours\nBilling\nlogin", "more than a name"),
        ("a.txt", "1. Billing\n2. login", "more than a name"),
        ("a.txt", "Billing\tfees\nlogin\nother", "more than a name"),
        ("a.csv", "name,definition\nlogin,a\nBilling,b", "but 'definition'"),
        ("a.csv", "name,description\nlogin,a\nLogin,b", "listed twice"),
        ("a.csv", "name,description\nlogin,a\n,b", "has no name"),
        ("a.txt", "login\nLOGIN\n", "Fewer than two"),
        ("a.txt", "", "Fewer than two"),
    ],
)
def test_a_doubtful_list_is_refused(truth, name, text, cause):
    Path(name).write_text(text)
    with pytest.raises(InputError, match=cause):
        start(name).label()
    assert not Path("tickets.fewlabel").exists()


def listed(folder, name, text):
    (file := folder / name).write_text(text)
    return list(read_listed(Source(file, "team", classes=file)))


@pytest.mark.parametrize(
    ("name", "text", "classes"),
    [
        ("a.txt", "First class\nBusiness class\nOther", ["First class", "Business class", "Other"]),
        ("a.txt", "Off topic\nBug", ["Off topic", "Bug"]),
        ("a.txt", "name\nname\nphone", ["name", "phone"]),
        ("a.csv", "address,\nname,\nphone,", ["address", "name", "phone"]),
        ("a.csv", "name,description\nname,\nphone,", ["name", "phone"]),
    ],
)
def test_a_class_may_be_named_like_a_header(tmp_path, recwarn, name, text, classes):
    assert listed(tmp_path, name, text) == classes
    assert not recwarn


def test_a_header_that_could_be_a_class_is_named(tmp_path):
    with pytest.warns(UserWarning, match="Row 1 of a.csv, 'name', was taken for a header"):
        assert listed(tmp_path, "a.csv", "name\naddress\nphone") == ["address", "phone"]


def test_the_loop_starts_from_the_names_and_reports_an_answer_outside_them(truth):
    run = start(list(WORDS))
    book = load_workbook(run.suggest_sheet(3).sheet)
    assert [row[0] for row in book["Classes"].values] == [*WORDS, "Unsure"]
    assert {truth[int(row[1])] for row in list(book.active.values)[1:]} == set(WORDS)
    rows = run.suggest(5, find="zubehör")
    assert {truth[int(n)] for n in rows["n"]} == {"Zubehör"}
    rows = run.suggest(20)
    answers = {key: truth[int(n)].upper() for key, n in rows.select("fewlabel_key", "n").rows()}
    answers = {key: None if name == "LOGIN" else name for key, name in answers.items()}
    run.answer(answers | {rows["fewlabel_key"][0]: "other"})
    summary = run.label()
    assert "Some labels are not in classes=, and count as classes: 'other'." in summary.notes
    login = next(each for each in summary.classes if each.name == "login")
    assert (login.given, summary.estimated_error is None) == (0, False)
    assert 40 <= login.predicted <= 60


def test_a_blank_text_speaks_for_no_class(truth):
    table = pl.read_csv("tickets.csv")
    table.with_columns(table["text"].scatter([0, 1], None)).write_csv("tickets.csv")
    (run := start(list(WORDS))).label()
    assert run.labeled()["fewlabel_confidence"][:2].max() < 0.4


def test_guesses_are_named_with_their_strays_and_a_perfect_record(truth):
    old = pl.Series("old", truth).scatter([100], "Bill.")
    team = pl.Series("team", truth[:30] + [None] * 120)
    pl.read_csv("tickets.csv").with_columns(old, team).write_csv("tickets.csv")
    notes = " ".join(start(None).label().notes)
    assert "These values name no class: 'Bill.'" in notes
    assert "Column 'old' agrees with every label" in notes
    assert "every label" not in " ".join(
        Run(
            pl.read_csv("tickets.csv").with_columns(old.scatter([0], "login")),
            "team",
            text_model=None,
        )
        .label()
        .notes
    )


@pytest.mark.parametrize(
    ("names", "model"),
    [(["спорт", "политика", "наука"], MULTILINGUAL_MODEL), (["sports", "politics"], "auto")],
)
def test_names_in_another_language_need_the_multilingual_encoder(names, model):
    assert AutoClassifier(classes=names)._reader().text_model == model


def test_a_hunt_from_a_name_alone_searches_every_partition(truth, monkeypatch):
    monkeypatch.setattr("fewlabel.run.source.dataset.SAMPLE_ROWS", 60)
    Path("parts").mkdir()
    for number, part in enumerate(pl.read_csv("tickets.csv").iter_slices(50)):
        part.write_csv(f"parts/{number}.csv")
    run = Run("parts", "team", classes=WORDS, text_model=None, id="n")
    assert [truth[int(n)] for n in run.suggest(45, find="login")["n"]] == ["login"] * 45
