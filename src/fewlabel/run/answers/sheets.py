"""The sheets that people fill in, and how their answers reach the store."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fewlabel.errors import InputError, counted
from fewlabel.run.answers.store import Answer, AnswerStore, now
from fewlabel.run.answers.tally import unsure_choice
from fewlabel.run.folder.commit import SHEETS
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.phrasing import for_shell
from fewlabel.run.source.keys import as_text, digests
from fewlabel.tables import KEY, Table, read_table
from fewlabel.tables.forms import write_form
from fewlabel.tables.table import SeveralSheets

_NOT_SHEETS = re.compile(r"(^|/)([.~]|__MACOSX|thumbs\.db$|desktop\.ini$)|\.tmp$", re.IGNORECASE)


@dataclass(frozen=True)
class Answers:
    """The store once it has taken in the sheets, whose `lines` may be blank."""

    store: AnswerStore
    lines: list[Answer]
    notes: list[str]

    @property
    def asked(self) -> list[str]:
        """The keys of the rows that someone has answered, or is still to answer."""
        keys = [*self.store.standing(), *(line.key for line in self.lines), *self.store.handed_out]
        return list(dict.fromkeys(keys))

    def blank_notes(self) -> list[str]:
        answered = self.store.standing()
        blank = Counter({a.key: a.by for a in self.lines if a.key not in answered}.values())
        return [
            f"{name} has {counted(rows, 'row')} with no answer in the target's column."
            for name, rows in blank.items()
        ]


def read_answers(folder: RunFolder) -> Answers:
    """Every file among the sheets is read, under any name and in any subfolder."""
    store, lines, notes = AnswerStore.read(folder.path), [], []
    for name, table in open_sheets(folder):
        own = sheet_lines(folder, name, table)
        for line in own:
            line.key = store.aliases.get(line.key, line.key)
        _check_alignment(table, own, store)
        lines += [line for line in own if line.key]
        notes += [f"In {name}: {note}" for note in table.notes]
        if keyless := [line for line in own if line.text and not line.key]:
            notes.append(f"{counted(len(keyless), 'answer')} went unused for lack of a {KEY}, "
                         f"the first {keyless[0].place}.")  # fmt: skip
    for name, count in Counter(answer.by for answer in store.take_in(lines)).items():
        notes.append(f"{counted(count, 'earlier answer')} in {name} changed or went.")
    kept = Counter(each.by for each in store.answers if each.orphaned and not each.withdrawn)
    notes += [
        f"The run keeps {counted(count, 'answer')} that {name} no longer has. "
        f"fewlabel answers --withdraw {for_shell(name)} takes them back."
        for name, count in kept.items()
    ]
    return Answers(store, lines, notes)


def next_sheet(folder: RunFolder, store: AnswerStore, kind: str, form: str) -> str:
    """A name that no sheet with answers has had, such as sheets/suggest-2.xlsx."""
    names = [*sheet_names(folder), *(answer.by for answer in store.answers)]
    names += [audit.sheet or "" for audit in folder.record.audits]
    found = (re.match(rf"{kind}-(\d+)", Path(name).name) for name in names)
    return f"{SHEETS}/{kind}-{max((int(each[1]) for each in found if each), default=0) + 1}.{form}"


def write_sheet(path: Path, rows: pl.DataFrame, target: str, classes: Sequence[str]) -> None:
    """`rows` are the source's own columns, without the target, and the keys."""
    path.parent.mkdir(exist_ok=True)
    blank = pl.Series(target, [None] * len(rows), pl.String)
    write_form(path, pl.DataFrame([blank, *rows]), [*classes, unsure_choice(classes)])


def sheet_names(folder: RunFolder) -> list[str]:
    place = folder.path / SHEETS
    names = (file.relative_to(place).as_posix() for file in place.rglob("*") if file.is_file())
    return sorted(name for name in names if not _NOT_SHEETS.search(name))


def open_sheets(folder: RunFolder) -> Iterator[tuple[str, Table]]:
    """Each file's name with its table. A workbook has one for each tab that has keys."""
    for name in sheet_names(folder):
        file = folder.path / SHEETS / name
        try:
            for table in _tabs(file):
                if KEY not in table.results.columns:
                    raise InputError(f"It has no column {KEY!r}.")
                table.find(folder.record.target)
                yield name, table
        except InputError as error:
            raise InputError(
                f"The answers in {file} cannot be read. {error} Mend it, or move it out of the "
                "folder."
            ) from error


def _tabs(file: Path) -> list[Table]:
    try:
        return [read_table(file, KEY)]
    except SeveralSheets as several:
        return [read_table(file, KEY, sheet=name) for name in several.names]


def sheet_lines(folder: RunFolder, name: str, table: Table) -> list[Answer]:
    """A line for each record of a sheet."""
    keys = as_text(table.results[KEY].gather(table.rows)).str.to_lowercase()
    texts = as_text(table.records[table.find(folder.record.target)])
    saved = now((folder.path / SHEETS / name).stat().st_mtime)
    return [
        Answer(key, text, name, saved, from_sheet=True, line=table.line(record))
        for record, (key, text) in enumerate(zip(keys, texts, strict=True))
    ]


def _check_alignment(table: Table, lines: list[Answer], store: AnswerStore) -> None:
    """Sorting only some of a sheet's columns puts each row's cells beside another row's key."""
    traces = [store.rows.traces.get(line.key) for line in lines]
    for number, identity in enumerate(store.rows.identities):
        known = {trace.exact for trace in traces if trace and trace.identity == number}
        if known and set(identity.columns) <= set(table.cells.columns):
            shown = digests(table.records, identity)["exact"]
            for line, trace, exact in zip(lines, traces, shown, strict=True):
                if trace and trace.identity == number and trace.exact != exact and exact in known:
                    raise InputError(
                        f"The cells {line.place} belong to another row's {KEY}, as happens when "
                        "only some columns are sorted. Undo that sort, and sort whole rows."
                    )
