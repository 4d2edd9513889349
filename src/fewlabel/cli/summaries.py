"""Each step's result, in a few lines."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from fewlabel.errors import counted, listing
from fewlabel.run import wording

if TYPE_CHECKING:
    from fewlabel.run.demo import Demo
    from fewlabel.run.results import Draw, Guarantee, LabelSummary, Prediction, Suggestion
    from fewlabel.run.steps.evaluate import Evaluation

_MOST_CLASSES = 12


def labeled(summary: LabelSummary) -> Iterator[str]:
    rows_done = counted(summary.predicted, "row")
    yield f"Labeled {rows_done} from {summary.given:,} labels ({summary.method})."
    yield from wording.estimate(summary)
    yield from filter(None, [wording.helped(summary), wording.unfamiliar(summary)])
    if suspects := len(summary.suspect_labels):
        yield f"Given labels that look wrong: {suspects:,}. The report lists them."
    largest = sorted(summary.classes, key=lambda count: -count.predicted)[:_MOST_CLASSES]
    rows = [[c.name, f"{c.given:,}", f"{c.predicted:,}"] for c in summary.classes if c in largest]
    yield from _table(["Class", "Given", "Predicted"], rows)
    if len(summary.classes) > len(rows):
        yield f"  and {len(summary.classes) - len(rows):,} smaller classes"
    yield from ["", "Columns"]
    for use, names in wording.columns_by_use(summary).items():
        yield f"  {use}: {listing(names, 4)}"
    yield from ["", f"Wrote {summary.output} and {Path(summary.report).name}"]
    if summary.predicted:
        yield f"For a guarantee, run: fewlabel audit {_folder(summary.output)}"


def suggested(result: Suggestion) -> Iterator[str]:
    yield f"Wrote {counted(result.rows, 'row')} to {result.sheet}"
    yield f"Fill in its column {result.target!r} and save it. Then run label or suggest."


def answered(answers: list[dict[str, str | None]]) -> Iterator[str]:
    standing = [each for each in answers if not each["withdrawn"]]
    withdrawn = len(answers) - len(standing)
    yield f"The run holds {counted(len(standing), 'answer')}, besides {withdrawn:,} withdrawn."
    latest = {str(each["by"]): str(each["at"]) for each in sorted(standing, key=itemgetter("at"))}
    counts = Counter(each["by"] for each in standing)
    rows = [[by, f"{counts[by]:,}", at] for by, at in latest.items()]
    yield from _table(["From", "Answers", "Latest"], rows) if rows else []


def drawn(draw: Draw) -> Iterator[str]:
    tolerance = f"{100 * draw.max_error:g}%"
    yield f"Drew {draw.rows:,} of the {draw.predicted_rows:,} predictions at random."
    yield f"If none is wrong, that proves an error of at most {wording.at_most(draw.best_bound)}."
    yield (
        f"With up to {draw.errors_allowed:,} wrong, all are accepted at your tolerance of "
        f"{tolerance}. With more, the most confident ones may still be."
    )
    yield f"That tolerance needs at least {draw.least_rows:,} checked rows."
    if draw.estimated_error is not None:
        need = (
            f"about {draw.rows_needed:,} rows give an even chance to accept all"
            if draw.rows_needed
            else "expect only the most confident rows to be accepted"
        )
        yield f"At the estimated error of {wording.percent(draw.estimated_error)}, {need}."
    yield from ["", f"Fill in the column {draw.target!r} of {draw.sheet}"]
    yield "Do not look at the predictions, and skip no row: a blank or unsure one counts as wrong."
    yield f"Then run: fewlabel certify {_folder(Path(draw.sheet).parent)}"


def certified(result: Guarantee) -> Iterator[str]:
    verdict, *details = wording.guarantee(result)
    yield from [f"Guarantee: {verdict}", *details]
    yield from (f"Earlier audit, {line}." for line in result.earlier_audits)
    yield from [
        "",
        f"Wrote {result.output}, with fewlabel_accepted, and {Path(result.report).name}",
    ]


def predicted(result: Prediction) -> Iterator[str]:
    kept = f", and kept {counted(result.given, 'given label')}" if result.given else ""
    rows = counted(result.predicted, "row")
    yield f"Labeled {rows}{kept}. The run's guarantee does not cover them."
    yield f"Wrote {result.output}"


def evaluated(result: Evaluation) -> Iterator[str]:
    yield f"Error on the hidden labels of {result.rows:,} rows, over {result.repeats} draws"
    counts = sorted({score.labels for score in result.scores})
    rows: dict[str, list[str]] = {}
    for score in result.scores:
        rows.setdefault(score.method, [score.method]).append(
            f"{score.error:.1%} ± {score.deviation:.1%}"
        )
    yield from _table(["Method", *(f"{count:,} labels" for count in counts)], list(rows.values()))


def demonstrated(demo: Demo) -> Iterator[str]:
    yield f"$ fewlabel label {demo.source} --target digit"
    yield from labeled(demo.summary)
    yield from ["", f"True error, against the hidden labels: {demo.true_error:.1%}"]


def _folder(file: str | Path) -> str:
    return shlex.quote(str(Path(file).parent))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=False)]
    yield ""
    for first, *others in [header, *rows]:
        yield "  ".join(["", first.ljust(widths[0]), *map(str.rjust, others, widths[1:])])
