"""The loop one row at a time, beside sheets and commands, with no browser."""

import time
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import blobs

from fewlabel import Run
from fewlabel.auto import Summary
from fewlabel.errors import InputError
from fewlabel.run.answers.journal import Entry, Journal
from fewlabel.run.answers.store import AnswerStore
from fewlabel.run.folder.predictions import Naming
from fewlabel.run.sitting.feeds import Task
from fewlabel.run.sitting.progress import Point, Progress, Standing
from fewlabel.run.sitting.sitting import LABEL, Sitting

X, TRUTH, Y = blobs(labels=5)


@pytest.fixture
def sitting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pl.DataFrame(X, list("abcd")).with_columns(team=pl.Series(Y, nan_to_null=True))
    pl.concat([table, table.tail(40)]).write_csv("cases.csv")
    with closing(Sitting(Run("cases.csv", "team"))) as own:
        settled(own)
        yield own


def settled(sitting, task=LABEL):
    deadline = time.monotonic() + 120
    while not (turn := sitting.turn("tab", task, [])).is_current:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return turn


def first_cell(card):
    return card.cells[0].value


def test_nothing_shows_a_prediction_of_an_open_audit_that_a_command_drew(sitting):
    before = sitting.outputs.browse(0, "", "")
    for task in (Task("find", "1"), Task("review")):
        assert settled(sitting, task).cards
    drawn = Run.open("cases.fewlabel").audit(100, 0.2)
    secret, keys = set(drawn["a"]), drawn["fewlabel_key"].to_list()
    for task in (LABEL, Task("find", "1"), Task("review")):
        for turn in (sitting.turn("tab", task, keys[:1]), settled(sitting, task)):
            assert not {card.key for card in turn.cards} & set(keys)
            assert not {first_cell(card) for card in turn.cards if task != LABEL} & secret
    lines = [line for number in range(10) for line in sitting.outputs.browse(number, "", "").lines]
    assert 60 < len(lines) <= before.matches - 100
    assert not {first_cell(line.card) for line in lines} & secret
    assert sitting.outputs.browse(0, drawn["a"][0], "").matches == 0
    assert all(card.label is None for card in settled(sitting, Task("audit")).cards)
    for refused in (
        sitting.outputs.output,
        sitting.outputs.report,
        sitting.outputs.certify,
        lambda: sitting.outputs.reasons(keys[0]),
    ):
        with pytest.raises(InputError):
            refused()
    sitting.outputs.draw(50, 0.2, None)
    assert settled(sitting, Task("audit")).state.drawn == 100


def test_sheets_and_the_page_share_the_rows_and_the_answers(sitting):
    sheet = Path(Run("cases.csv", "team").suggest_sheet(20, "csv").sheet)
    lines, turn = pl.read_csv(sheet), settled(sitting)
    assert not {card.key for card in turn.cards} & set(lines["fewlabel_key"])
    sitting.answer(turn.cards[0].key, "page", "someone")
    lines.with_columns(team=pl.lit("sheet")).write_csv(sheet)
    counts = dict(settled(sitting).state.classes)
    assert (counts["page"], counts["sheet"]) == (1, 20)
    assert {each.name: each.given for each in Run("cases.csv", "team").label().classes} == counts


def test_a_label_of_the_source_can_be_changed_twice_and_taken_back(sitting):
    def line():
        return next(each for each in sitting.outputs.browse(0, "", "").lines if each.given)

    first = line()
    for text, shown in [("x", "x"), ("y", "y"), ("", first.label)]:
        sitting.answer(first.card.key, text, "someone", line().label if text else None)
        assert (line().number, line().label) == (first.number, shown)


def test_a_journal_is_taken_in_once_and_a_torn_line_is_no_answer(tmp_path):
    journal = Journal(tmp_path, [])
    journal.append(Entry("row-1", "a", "someone", 1.0))
    journal.file.write_bytes(journal.file.read_bytes() + b'{"key": "row-2", "te')
    AnswerStore.read(tmp_path).write(tmp_path)
    journal.append(Entry("row-3", "c", "someone", 2.0))
    assert [each.text for each in AnswerStore.read(tmp_path).answers] == ["a", "c"]


@pytest.mark.parametrize(
    ("errors", "unseen", "is_ready"),
    [
        ({30: 0.01}, 0, False),
        ({60: 0.03}, 0, True),
        ({60: 0.03}, 0.2, False),
        ({60: 0.3, 100: 0.2}, 0, False),
        ({60: 0.21, 100: 0.2}, 0, True),
    ],
)
def test_the_advice_is_to_stop_once_the_error_is_low_or_level(errors, unseen, is_ready):
    summary = Summary(0.1, (0, 1), 0.1, None, {}, [], [], unseen_share=unseen)
    progress = Progress([Point(labels, error, 0, 1) for labels, error in errors.items()])
    standing = Standing(1000, {"a": max(errors) - 10, "b": 10}, summary)
    assert progress.advice(standing).is_ready == is_ready


def test_the_latest_change_has_the_last_word_whoever_made_the_earlier_ones(sitting):
    def line():
        return sitting.outputs.browse(row // 25, "", "").lines[row % 25]

    for row in (int(np.flatnonzero(Y >= 0)[0]), int(np.flatnonzero(np.isnan(Y))[0])):
        for text, by in [("x", "one"), ("y", "two"), ("x", "one"), ("source", None), ("z", "two")]:
            if by:
                sitting.answer(line().card.key, text, by, line().label if line().given else "")
            else:
                table = pl.read_csv("cases.csv", infer_schema=False)
                table.with_columns(table["team"].scatter(row, text)).write_csv("cases.csv")
            assert (line().label, line().given) == (text, True)


def test_the_labeled_file_is_written_once_for_each_change(sitting, monkeypatch):
    outputs, writes, write = sitting.outputs, [], Naming.write
    monkeypatch.setattr(Naming, "write", lambda *given: writes.append(1) or write(*given))

    def written_by(step):
        writes.clear()
        step()
        outputs.browse(0, "", "")
        return len(writes)

    assert written_by(outputs.relabel) == 1
    assert written_by(lambda: outputs.draw(30, 0.2, None)) == 0
    for key in Run.open("cases.fewlabel").audit()["fewlabel_key"]:
        sitting.answer(key, "0", "someone")
    assert written_by(outputs.certify) == 1
    assert written_by(lambda: settled(sitting, Task("review"))) == 0
    assert written_by(lambda: sitting.answer(key, "1", "someone")) == 1


def test_the_page_gets_the_notes_that_it_does_not_show_in_its_own_way(sitting):
    first, second = (card.key for card in settled(sitting).cards[:2])
    sitting.answer(first, "1.0x", "someone")
    sitting.answer(second, "?", "someone")
    shown, told = settled(sitting).state.notes, Run("cases.csv", "team").label().notes
    assert [note[:12] for note in shown] == ["New classes ", "An answer of"]
    assert [note[:12] for note in told if note not in shown] == ["The answers ", "'1.0x' from "]
