"""The whole loop, played at random beside a plain account of what each row was told."""

import csv
import io
import random
import shutil
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from fewlabel import Run
from fewlabel.errors import InputError
from fewlabel.run.source import dataset

CLASSES = ["A+", "A-", "1", "-1", "<50K", ">50K", "refund", "refunds", "👍", "👎", "a, b", "x²"]
NO_LABEL = ["", "?", "Unsure"]


@dataclass(frozen=True)
class Row:
    """Rows that are equal are copies. Twins differ in the seconds or in a late digit alone."""

    x: float
    code: int
    when: datetime

    def cells(self, resaved):
        if resaved:  # A spreadsheet drops zeros and digits. This one keeps the seconds.
            return (
                str(round(self.x, 9)).replace(".", ","),
                str(self.code),
                f"{self.when:%d.%m.%Y %X}",
            )
        return repr(self.x), f"{self.code:04}", str(self.when)


class Game:
    def __init__(self, seed, parts):
        self.rng, self.parts, self.resaved = random.Random(seed), parts, False
        self.classes = self.rng.sample(CLASSES, 4)
        self.rows = [(self.new_row(n % 2), self.classes[n % 2]) for n in range(6)]
        self.known, self.told, self.voices, self.forms, self.audits = {}, {}, {}, set(), 0
        self.append(50)
        self.path = Path("parts" if parts else "t.csv")
        self.save()
        self.run = Run(self.path, "team", method="gaussian-em")

    def new_row(self, side):
        when = datetime(2024, 1, 13) + timedelta(minutes=self.rng.randrange(10_000))
        return Row(5 * side + self.rng.random(), self.rng.randrange(50), when)

    def append(self, count=8):
        for _ in range(count):
            row, kind = self.rng.choice(self.rows)[0], self.rng.randrange(8)
            twins = [
                row,
                Row(row.x, row.code, row.when.replace(second=self.rng.randrange(60))),
                Row(row.x + 1e-8, row.code, row.when),
            ]
            self.rows.append((twins[kind] if kind < 3 else self.new_row(kind % 2), ""))

    def sort(self):
        self.rng.shuffle(self.rows)

    def resave(self):
        self.resaved = not self.resaved

    def remove(self):
        gone = self.rng.choice([row for row, _ in self.rows if (row, "") in self.rows])
        self.rows = [(row, label) for row, label in self.rows if row != gone or label]

    def save(self):
        """Partitions are cut anew, and get new names, each time."""
        self.forms.add(self.resaved)
        self.known |= {row.cells(self.resaved): row for row, _ in self.rows}
        lines = [[*row.cells(self.resaved), label] for row, label in self.rows]
        if not self.parts:
            return write(self.path, [["x", "code", "when", "team"], *lines], ",;"[self.resaved])
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir()
        size, name = self.rng.randrange(15, 40), self.rng.randrange(100)
        for start in range(0, len(lines), size):
            part = [["x", "code", "when", "team"], *lines[start : start + size]]
            write(self.path / f"{name}-{start:03}.csv", part, ",;"[self.resaved])
        return None

    def row_of(self, line):
        return self.known[line["x"], line["code"], line["when"]]

    def output(self):
        files = sorted(self.run.folder.glob("labeled/*" if self.parts else "labeled.csv"))
        return [line for file in files for line in read(file)]

    def fill_in(self, sheet):
        """Gives each line's row and agreed label. The sheet may move, or stay blank."""
        lines = read(Path(sheet))
        self.rng.shuffle(lines)
        for line in lines:
            line["team"] = self.rng.choice(self.classes * 2 + NO_LABEL)
        lines[0]["team"] = self.classes[0]
        by = "ana" if self.rng.random() < 0.3 else sheet
        if by == "ana":
            self.run.answer({line["fewlabel_key"]: line["team"] for line in lines}, by="ana")
        else:
            Path(sheet).unlink()
            place = Path(sheet).parent / self.rng.choice(["", "done"])
            place.mkdir(exist_ok=True)
            write(place / Path(sheet).name, [list(lines[0]), *(a.values() for a in lines)], ",")
        agreed = []
        for line in lines:
            voices = self.voices.setdefault(line["fewlabel_key"], {})
            voices[by] = line["team"]
            labels = set(voices.values()) - set(NO_LABEL)
            agreed.append((self.row_of(line), labels.pop() if len(labels) == 1 else ""))
            if line["team"] not in NO_LABEL:
                self.told.setdefault(self.row_of(line), Counter())[line["team"]] += 1
        return agreed

    def suggest(self):
        self.fill_in(self.run.suggest_sheet(4, "csv").sheet)

    def label(self):
        summary, output = self.run.label(abandon_audit=True), self.output()
        assert [(self.row_of(line), line["team"]) for line in output] == self.rows
        given = {}
        for line in output:
            if line["team"]:
                assert line["fewlabel_label"] == line["team"]
            elif line["fewlabel_source"] == "given":
                given.setdefault(self.row_of(line), Counter())[line["fewlabel_label"]] += 1
        assert all(labels <= self.told.get(row, Counter()) for row, labels in given.items())
        present = {row for row, label in self.rows if not label}
        for row in present & set(self.told) - set(given):
            # Only a twin in a source that was saved again may lose its answer, and never silently.
            twins = {each for each in self.known.values() if abs(each.x - row.x) < 1e-6}
            unused = len(self.forms) == 2 and len(twins) > 1
            assert ("matched no row" if unused else "disagree") in " ".join(summary.notes)
            assert unused or len(self.told[row]) > 1

    def audit(self):
        self.label()
        output = self.output()
        predicted = {
            self.row_of(line): line["fewlabel_label"]
            for line in output
            if line["fewlabel_source"] == "predicted"
        }
        draw = self.run.audit_sheet(12, 0.5, "csv")
        if "their one draw" in " ".join(draw.notes):
            return
        answers = self.fill_in(draw.sheet)
        self.audits += 1
        self.edit()
        result = self.run.certify()
        assert result.errors == sum(predicted[row] != text for row, text in answers)
        assert result.unanswered == sum(text in NO_LABEL for _, text in answers)
        after = self.output()
        assert len(after) == len(output)
        marks = [(line["fewlabel_source"], line["fewlabel_accepted"]) for line in after]
        assert marks.count(("predicted", "true")) == result.accepted_rows
        pairs = zip(output, after, strict=True)
        changed = [b for a, b in pairs if a["fewlabel_source"] != b["fewlabel_source"]]
        assert Counter((self.row_of(line), line["fewlabel_label"]) for line in changed) == Counter(
            pair for pair in answers if pair[1] not in NO_LABEL
        )

    def edit(self):
        for _ in range(self.rng.randrange(3)):
            self.rng.choice([self.append, self.sort, self.sort, self.resave, self.remove])()
        self.save()


def write(path, lines, separator):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(lines)


def read(path):
    text = path.read_text("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text), delimiter=",;"[";" in text.split("\n")[0]]))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(10))
def test_no_answer_moves_or_changes_and_certify_equals_a_recount(tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(dataset, "SAMPLE_ROWS", 30)
    game = Game(seed, parts=seed % 3 == 2)
    for step in [
        game.suggest,
        game.audit,
        *game.rng.choices([game.suggest, game.label, game.audit], k=5),
    ]:
        try:
            step()
        except InputError as error:
            if "none to suggest" not in str(error):
                raise
        game.edit()
    game.label()
    assert game.audits
    assert len(game.told) > 5
