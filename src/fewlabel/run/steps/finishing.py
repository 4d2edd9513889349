"""The labeled files with people's later answers in them. The frozen predictions stay the same."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fewlabel.run.answers.sheets import Answers, read_answers
from fewlabel.run.answers.store import AnswerStore
from fewlabel.run.answers.tally import tally
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import FrozenPiece, frozen_pieces
from fewlabel.run.folder.predictions import Naming, find_rows, read_predictions, with_given
from fewlabel.run.folder.record import StoredClass
from fewlabel.run.folder.totals import class_findings
from fewlabel.run.telling.reporting import write_report
from fewlabel.run.workers import Map


@dataclass(frozen=True)
class Finished:
    """The `results` to show. `answered` rows were predicted, and `corrected` ones were given.

    `settled` has the rows on which the later answers are sure and agree.
    """

    store: AnswerStore
    naming: Naming
    predictions: pl.DataFrame
    results: pl.DataFrame
    answered: int
    corrected: int
    settled: list[int]

    @classmethod
    def of(cls, folder: RunFolder, predictions: pl.DataFrame, answers: Answers) -> Finished:
        """An answer can only mend a prediction, so the rows that were accepted stay so."""
        fit, record, store = folder.fit, folder.record, answers.store
        standing = store.standing()
        # The fit has placed the earlier answers already, in the source as it then was.
        keys = {each.key for each in store.answers[fit.answers :]}
        keys |= set(record.audit.keys if record.audit else ())
        keys -= set(record.withheld)
        rows = find_rows(predictions, [key for key in standing if key in keys])
        given, codes, doubted = predictions["given"], predictions["code"], store.reviewed
        later = {k: standing[k] for k, row in rows.items() if not given[row] or k in doubted}
        tallied = tally(later, fit.class_names, folder.fitted_source)
        folder.notes += tallied.notes
        labels = {
            rows[key]: name
            for key, name in tallied.labels.items()
            if not given[rows[key]]
            or (key in tallied.reviewed and name != fit.class_names[codes[rows[key]]])
        }
        new = sorted(set(labels.values()) - set(fit.class_names))
        classes = fit.classes + [StoredClass(name, 0, 0, in_source=False) for name in new]
        naming = Naming(record.target, classes, fit.label_type)
        code_of = {each.name: code for code, each in enumerate(naming.classes)}
        results = with_given(predictions, list(labels), [code_of[n] for n in labels.values()])
        if outcome := record.guarantee:
            covered = pl.col("rank") < outcome.covered_rows
            results = results.with_columns(accepted=pl.col("given") | covered)
        corrected = sum(given[row] for row in labels)
        settled = [rows[key] for key in tallied.labels]
        return cls(store, naming, predictions, results, len(labels) - corrected, corrected, settled)

    @property
    def open_rows(self) -> pl.Series:
        """The mask of the rows that are neither accepted nor labeled by a person."""
        return ~self.results.get_column("accepted", default=self.results["given"])

    def write(self, folder: RunFolder, draft: Path, spread: Map) -> None:
        """Write the labeled files, the answers that went into them, and the report."""
        results, pieces = self.results, frozen_pieces(folder, self.results)
        if (outcome := folder.record.guarantee) and (audit := folder.record.audit):
            names = [each.name for each in self.naming.classes]
            outcome.classes = class_findings(folder.fit, audit, self.predictions, results, names)
            outcome.accepted_rows = int((results["accepted"] & ~results["given"]).sum())
            outcome.open_rows = int(self.open_rows.sum())
        calls = [(piece, self.naming, results[piece.rows], draft.resolve()) for piece in pieces]
        folder.wrote(folder.fit.pieces, spread(FrozenPiece.write, calls))
        self.store.write(draft)
        write_report(folder, draft, self.predictions)


def finish(folder: RunFolder, spread: Map) -> None:
    """Put the answers that came after the fit into the labeled files."""
    predictions, answers = read_predictions(folder), read_answers(folder)
    with folder.changing() as draft:
        Finished.of(folder, predictions, answers).write(folder, draft, spread)
