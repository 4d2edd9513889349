"""The sentences that the page and the command line share. An estimate is never a guarantee."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil, floor

from fewlabel.display import rounded_up
from fewlabel.errors import counted, listing
from fewlabel.run.results import ClassFinding, Draw, Guarantee, LabelSummary, Prediction

UNSEEN = 0.05
_MOST_NAMED = 3


@dataclass(frozen=True)
class Verdict:
    """`warnings` say what a true headline would still hide, so they stand right below it."""

    headline: str
    details: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return [self.headline, *self.warnings, *self.details]


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


def at_most(share: float) -> str:
    return f"{100 * rounded_up(share):g}%"


def at_least(share: float) -> str:
    return f"{floor(round(100 * share, 6))}%"


def share_range(ends: Sequence[float]) -> str:
    """Rounded outward, so that it still holds."""
    return f"{at_least(ends[0])[:-1]} to {ceil(round(100 * ends[1], 6))}%"


def count_range(ends: Sequence[int]) -> str:
    return f"{ends[0]:,}" + f" to {ends[1]:,}" * (ends[0] < ends[1])


def or_dash(value: float | None, form: Callable[[float], str] = "{:.0%}".format) -> str:
    return "-" if value is None else form(value)


def estimate(summary: LabelSummary) -> Verdict:
    if not summary.predicted:
        return Verdict("Every row already had a label, so nothing was predicted.")
    but, warnings = "", list(_cautions(summary)) * (summary.estimated_error is not None)
    if missed := summary.missed_classes:
        but = f"no row is predicted as {listing(missed, _MOST_NAMED)}"
        warnings.insert(0, f"If more rows are {missed[0]!r}, suggest --find looks for them.")
    if summary.estimated_error is None or not summary.estimated_error_interval:
        headline, details = "There are too few labels to estimate this method's error", []
        if summary.method == "auto":
            headline = "There is no estimate of the error yet"
            details = [
                "These labels come from the classes' names, and many may be wrong. Run suggest, "
                "and the estimate starts once two classes have a label."
            ]
        return Verdict(f"{headline}{f', and {but}' * bool(but)}.", details, warnings)
    low, high = map(percent, summary.estimated_error_interval)
    return Verdict(
        f"About {percent(summary.estimated_error)} of the {summary.predicted:,} predicted labels "
        f"are wrong{f', but {but}' * bool(but)}.",
        [f"The likely range is {low} to {high}. This is an estimate, and can be off."],
        warnings,
    )


def _cautions(summary: LabelSummary) -> Iterator[str]:
    if (summary.unseen_share or 0) >= UNSEEN:
        yield (
            f"More classes are likely: about {percent(summary.unseen_share or 0)} of the rows may "
            "belong to classes with no label yet. Run suggest to find them."
        )
    if summary.one_sided:
        yield "The labels seem to cover only one part of the table. Run suggest to cover the rest."
    if summary.shares_in_doubt:
        yield (
            "It is in doubt how common each class is. If you passed --share, check it, since the "
            "rows may speak against it. Otherwise pass it, or run suggest, which settles it."
        )


def provable(draw: Draw) -> Iterator[str]:
    tolerance, which = f"{100 * draw.max_error:g}%", "none"
    if draw.rows == draw.predicted_rows:
        yield "That is every predicted row, so the audit will count the errors exactly."
        return
    if draw.best_found is not None:
        yield (
            f"If none is wrong, that proves that at least {at_least(draw.best_found)} of "
            f"the rows of {draw.aimed_at!r} were found."
        ) + " More rows can prove more." * (draw.best_found < 1)
        which = f"none of the {draw.uniform_rows:,} that are drawn evenly"
    best = at_most(draw.best_bound)
    yield f"If {which} is wrong, that proves an error of at most {best}."
    allowed = f"up to {draw.errors_allowed:,}" if draw.errors_allowed else "none"
    yield (
        f"With {allowed} wrong, the error is proved to be within your tolerance of {tolerance}. "
        "Predictions are accepted from the most confident down, as far as the sample bears out."
    )
    yield f"That tolerance needs at least {draw.least_rows:,} checked rows."
    if draw.estimated_error is not None:
        need = (
            f"about {draw.rows_needed:,} rows give an even chance to prove it"
            if draw.rows_needed
            else "expect only the most confident rows to be accepted"
        )
        yield f"At the estimated error of {percent(draw.estimated_error)}, {need}."


def guarantee(result: Guarantee) -> Verdict:
    rows, missed = result.predicted_rows, result.missed_classes
    classes = {each.name: each for each in result.classes}
    but = f", but they miss {listing(missed, _MOST_NAMED)}" * bool(missed)
    blank = f", counting {result.unanswered:,} with no clear answer" if result.unanswered else ""
    checked = f"A person checked {result.checked:,} random rows, and found {result.errors:,} wrong"
    details = [_accepted(result), f"Each claim holds with {result.confidence:.0%} confidence. "]
    details[-1] += f"{checked}{blank}."
    if result.aimed_at is not None:
        aimed = classes[result.aimed_at]
        details.insert(
            0,
            f"The table has {count_range(aimed.total_interval)} rows of {aimed.name!r}, and at "
            f"least {at_least(aimed.found_at_least)} of them were found.",
        )
        details[-1] += (
            f" The draw favored rows that may be {aimed.name!r}, so the error bound rests on the "
            f"{result.uniform_rows:,} that were drawn evenly."
        ) * (result.uniform_rows < result.checked)
    return Verdict(
        f"At most {at_most(result.error_bound)} of the {rows:,} predicted labels are wrong{but}.",
        details,
        [_missed(classes[name]) for name in missed[:_MOST_NAMED]],
    )


def _accepted(result: Guarantee) -> str:
    tolerance, covered = f"{100 * result.max_error:g}%", "All predictions"
    if not result.covered_rows:
        return f"No predictions are accepted: the audit does not prove at most {tolerance} for any."
    if result.covered_rows < result.predicted_rows:
        covered = f"The {result.covered_rows:,} most confident predictions"
    return (
        f"{covered} pass your tolerance: at most {tolerance} of them are wrong. "
        f"{result.covered_rows - result.accepted_rows:,} of them have a person's answer now, and "
        f"the other {result.accepted_rows:,} are accepted."
    ) + " Rows of a missed class may be among those." * bool(result.missed_classes)


def _missed(found: ClassFinding) -> str:
    if not (found.predicted or found.checked):
        total = count_range(found.total_interval)
        return (
            f"No row is predicted as {found.name!r}. The audit met none, and the table has {total}."
        )
    share = f"only about {found.recall or 0:.0%}" if found.predicted else "none"
    return (
        f"The model found {share} of the unlabeled rows of {found.name!r}, and missed "
        f"{found.checked - found.checked_right:,} in the audit. The table has "
        f"{count_range(found.total_interval)} rows of it."
    )


def watched(result: Prediction) -> Verdict:
    rows, unfamiliar = result.given + result.predicted, result.unfamiliar_rows
    details = [
        f"{counted(unfamiliar, 'row')} ({percent(unfamiliar / rows)}) "
        f"{'is' if unfamiliar == 1 else 'are'} unlike the fitted ones, and marked in "
        "fewlabel_unfamiliar. Chance alone marks about 2%."
    ] * bool(unfamiliar)
    if result.missed_classes:
        details.append(f"No row is predicted as {listing(result.missed_classes)}.")
    details.append("The fitted run's estimate and guarantee do not cover these rows.")
    if result.drifted is None:
        gone = f"The run no longer has the rows of {result.fitted}, so drift would go unnoticed."
        return Verdict(gone, details, ["Run label again, and later files will be compared."])
    if not result.drifted:
        return Verdict(f"The rows show no drift from those of {result.fitted}.", details)
    where = "how their columns go together"
    if columns := result.drifted_columns:
        where = f"the column{'s' * (len(columns) > 1)} {listing(columns)}"
    return Verdict(
        f"The rows have drifted from those of {result.fitted}, in {where}.",
        details,
        ["Their labels may be wrong more often, whatever the confidence says. An audit will tell."],
    )


def helped(summary: LabelSummary) -> str | None:
    if summary.labels_only_error is None or not summary.predicted:
        return None
    if summary.unlabeled_helped is None:
        return "There are too few labels to tell whether the unlabeled rows helped."
    if summary.unlabeled_helped:
        return (
            "The unlabeled rows helped: with them, held-out labels were clearly easier to predict."
        )
    return "The unlabeled rows made no clear difference: the labels alone did about as well."


def unfamiliar(summary: LabelSummary) -> str | None:
    if not summary.unfamiliar_rows:
        return None
    rows = "1 row is" if summary.unfamiliar_rows == 1 else f"{summary.unfamiliar_rows:,} rows are"
    return f"{rows} unlike any labeled row. Such rows get a guess with a low confidence."


def columns_by_use(summary: LabelSummary) -> dict[str, list[str]]:
    """The columns that were left out come last."""
    uses: dict[str, list[str]] = {}
    for name, use in sorted(summary.columns.items(), key=lambda c: c[1].startswith("left out")):
        uses.setdefault(use, []).append(name)
    return uses
