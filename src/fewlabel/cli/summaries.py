"""Each step's result, in a few lines."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from fewlabel.errors import counted, listing
from fewlabel.run.telling import wording

if TYPE_CHECKING:
    from fewlabel.run.demo import Demo
    from fewlabel.run.results import (
        ClassCount,
        Draw,
        Guarantee,
        LabelSummary,
        Prediction,
        Review,
        Suggestion,
    )
    from fewlabel.run.steps.evaluate import Evaluation

_MOST_CLASSES = 12


def labeled(summary: LabelSummary) -> Iterator[str]:
    rows_done = counted(summary.predicted, "row")
    basis = counted(summary.given, "label") if summary.given else "the classes' names"
    yield f"Labeled {rows_done} from {basis} ({summary.method})."
    yield from wording.estimate(summary).lines
    yield from filter(None, [wording.helped(summary), wording.unfamiliar(summary)])
    if suspects := len(summary.suspect_labels):
        yield f"Given labels that look wrong: {suspects:,}. The report lists them."
    yield from _counts(summary.classes, summary.missed_classes)
    yield from ["", "Columns"]
    for use, names in wording.columns_by_use(summary).items():
        yield f"  {use}: {listing(names, 4)}"
    yield from ["", f"Wrote {summary.output} and {Path(summary.report).name}"]
    if summary.predicted:
        yield f"For a guarantee, run: fewlabel audit {_folder(summary.output)}"


def suggested(result: Suggestion) -> Iterator[str]:
    yield f"Wrote {counted(result.rows, 'row')} to {result.sheet}"
    if result.find is not None and not result.left_interval:
        yield f"They are the likeliest to be {result.find!r}, going by its name."
    if result.left_interval:
        yield (
            f"They are the likeliest to be {result.find!r}. {result.found:,} such rows are found, "
            f"and about {result.left:,} are left, counting those on the sheet."
        )
        ends = wording.count_range(result.left_interval)
        yield f"The likely range is {ends}. This is an estimate; audit --class gives a guarantee."
    yield f"Fill in its column {result.target!r} and save it. Then run label or suggest."


def answered(answers: list[dict[str, str | None]]) -> Iterator[str]:
    standing = [each for each in answers if not each["withdrawn"]]
    withdrawn = len(answers) - len(standing)
    yield f"The run holds {counted(len(standing), 'answer')}, besides {withdrawn:,} withdrawn."
    latest = {str(each["by"]): str(each["at"]) for each in sorted(standing, key=itemgetter("at"))}
    counts = Counter(each["by"] for each in standing)
    rows = [[by, f"{counts[by]:,}", at] for by, at in latest.items()]
    yield from _table(["From", "Answers", "Latest"], rows) if rows else []


def planned(draw: Draw) -> Iterator[str]:
    yield f"An audit would check {draw.rows:,} of the {draw.predicted_rows:,} predictions."
    yield from wording.provable(draw)


def drawn(draw: Draw) -> Iterator[str]:
    yield f"Drew {draw.rows:,} of the {draw.predicted_rows:,} predictions at random."
    yield from wording.provable(draw)
    yield from ["", f"Fill in the column {draw.target!r} of {draw.sheet}"]
    yield "Do not look at the predictions, and skip no row: a blank or unsure one counts as wrong."
    yield f"Then run: fewlabel certify {_folder(Path(draw.sheet).parent)}"


def certified(result: Guarantee) -> Iterator[str]:
    verdict, *details = wording.guarantee(result).lines
    yield from [f"Guarantee: {verdict}", *details]
    yield from (f"Earlier audit, {line}." for line in result.earlier_audits)
    rows = {
        c.name: [
            f"{c.total:,} ({wording.count_range(c.total_interval)})",
            _with_range(c.precision, c.precision_interval),
            _with_range(c.recall, c.recall_interval),
        ]
        for c in sorted(result.classes, key=lambda c: -c.total)
    }
    first = [*filter(None, [result.aimed_at]), *result.missed_classes]
    yield from _class_table(["Rows in the table", "Precision", "Recall"], rows, first)
    yield ""
    if result.errors:
        yield "The report lists the rows found wrong, and which classes get confused."
    yield f"Wrote {result.output}, with fewlabel_accepted, and {Path(result.report).name}"
    if result.open_rows:
        left = counted(result.open_rows, "unaccepted row")
        yield f"For a sheet of the {left}, run: fewlabel review {_folder(result.output)}"


def reviewed(result: Review) -> Iterator[str]:
    if result.answered or result.corrected:
        yield (
            f"{result.output} has answers in place of {counted(result.answered, 'prediction')} and "
            f"{counted(result.corrected, 'given label')}."
        ) + " The guarantee stands." * result.certified
    if result.unsettled:
        yield (
            f"On {counted(result.unsettled, 'reviewed row')}, the answers are unsure or disagree, "
            "so the earlier label stays, and a prediction stays unaccepted."
        )
    if result.sheet:
        yield (
            f"Wrote {counted(result.doubted, 'doubted label')} and "
            f"{counted(result.rows - result.doubted, 'unaccepted row')} to {result.sheet}"
        )
    if result.waiting:
        yield f"Earlier review sheets have {counted(result.waiting, 'row')} with no answer yet."
    if more := result.left - result.rows - result.waiting:
        why = "" if result.certified else " An audit could accept many of them unseen."
        yield f"That leaves {counted(more, 'row')} for later.{why}"
    if result.sheet or result.waiting:
        run = _folder(result.output)
        yield f"Fill in the column {result.target!r}, save, and run: fewlabel review {run}"
    if not result.left:
        yield "The job is finished: every row is accepted, or was seen by a person."


def predicted(result: Prediction) -> Iterator[str]:
    kept = f", and kept {counted(result.given, 'given label')}" if result.given else ""
    yield f"Labeled {counted(result.predicted, 'row')}{kept}."
    yield from wording.watched(result).lines
    yield from _counts(result.classes, [])
    yield from ["", f"Wrote {result.output} and {result.report}"]
    if result.predicted:
        yield f"For a guarantee, run: fewlabel audit {shlex.quote(result.folder)}"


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


def _with_range(share: float | None, ends: list[float]) -> str:
    return "-" if share is None else f"{share:.0%} ({wording.share_range(ends)})"


def _counts(classes: list[ClassCount], first: list[str]) -> Iterator[str]:
    header, rows = ["Given", "Predicted"], {}
    estimated = classes[0].estimated_total is not None
    for c in sorted(classes, key=lambda c: -c.predicted):
        shares = map(wording.or_dash, [c.estimated_precision, c.estimated_recall])
        estimates = [wording.or_dash(c.estimated_total, "{:,}".format), *shares]
        rows[c.name] = [f"{c.given:,}", f"{c.predicted:,}", *estimates * estimated]
    header += ["Est. total", "Est. precision", "Est. recall"] * estimated
    yield from _class_table(header, rows, first)


def _class_table(header: list[str], rows: dict[str, list[str]], first: list[str]) -> Iterator[str]:
    """`rows` has the largest class first. Some classes that come `first` are shown in any case."""
    shown = list(dict.fromkeys([*first[: _MOST_CLASSES // 2], *rows]))[:_MOST_CLASSES]
    yield from _table(["Class", *header], [[n, *cells] for n, cells in rows.items() if n in shown])
    if len(rows) > len(shown):
        yield f"  and {len(rows) - len(shown):,} more in the report"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=False)]
    yield ""
    for first, *others in [header, *rows]:
        yield "  ".join(
            ["", first.ljust(widths[0]), *map(str.rjust, others, widths[1:], strict=True)]
        )
