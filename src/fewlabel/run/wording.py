"""The sentences that the page and the command line share. An estimate is never a guarantee."""

from collections.abc import Iterator

from fewlabel.display import rounded_up
from fewlabel.errors import listing
from fewlabel.run.results import Guarantee, LabelSummary

_UNSEEN = 0.05


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


def at_most(share: float) -> str:
    return f"{100 * rounded_up(share):g}%"


def estimate(summary: LabelSummary) -> list[str]:
    """The verdict first, and then its range."""
    if not summary.predicted:
        return ["Every row already had a label, so nothing was predicted."]
    if summary.estimated_error is None or not summary.estimated_error_interval:
        return ["There are too few labels to estimate this method's error."]
    low, high = map(percent, summary.estimated_error_interval)
    return [
        f"About {percent(summary.estimated_error)} of the {summary.predicted:,} predicted labels "
        "are wrong.",
        f"The likely range is {low} to {high}. This is an estimate, and can be off.",
        *_cautions(summary),
    ]


def _cautions(summary: LabelSummary) -> Iterator[str]:
    """What a true headline would still hide."""
    if (summary.unseen_share or 0) >= _UNSEEN:
        yield (
            f"More classes are likely: about {percent(summary.unseen_share or 0)} of the rows may "
            "belong to classes with no label yet. Run suggest to find them."
        )
    if summary.one_sided:
        yield "The labels seem to cover only one part of the table. Run suggest to cover the rest."
    if summary.shares_in_doubt:
        yield (
            "The labels leave in doubt how common each class is. State or check what you know with "
            "--share, or run suggest, which adds random rows that settle it."
        )
    if absent := [each.name for each in summary.classes if not each.predicted]:
        yield f"No row is predicted as {listing(absent)}. If some should be, label a few more."


def guarantee(result: Guarantee) -> list[str]:
    rows, tolerance = result.predicted_rows, f"{100 * result.max_error:g}%"
    covered = "All predictions"
    if result.covered_rows < rows:
        covered = f"The {result.covered_rows:,} most confident predictions"
    accepted = f"No predictions are accepted: the audit does not prove at most {tolerance} for any."
    if result.covered_rows:
        accepted = (
            f"{covered} pass: at most {tolerance} of them are wrong. The audit gave "
            f"{result.covered_rows - result.accepted_rows:,} of them a person's answer, and the "
            f"other {result.accepted_rows:,} are accepted."
        )
    blank = f", counting {result.unanswered:,} with no clear answer" if result.unanswered else ""
    return [
        f"At most {at_most(result.error_bound)} of the {rows:,} predicted labels are wrong.",
        accepted,
        f"Each claim holds with {result.confidence:.0%} confidence. A person checked "
        f"{result.checked:,} random rows, and found {result.errors:,} wrong{blank}.",
    ]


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
