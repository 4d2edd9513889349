"""Each step's result, in a few lines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from typer import echo

from fewlabel.cli.console import printable
from fewlabel.errors import listing

if TYPE_CHECKING:
    from fewlabel.run.demo import Demo
    from fewlabel.run.label import LabelSummary

_MOST_CLASSES = 12


def print_labeled(summary: LabelSummary) -> None:
    echo(f"Labeled {summary.predicted:,} rows from {summary.given:,} labels ({summary.method}).\n")
    largest = sorted(summary.classes, key=lambda count: -count.predicted)[:_MOST_CLASSES]
    rows = [[c.name, f"{c.given:,}", f"{c.predicted:,}"] for c in summary.classes if c in largest]
    _print_table(["Class", "Given", "Predicted"], rows)
    if len(summary.classes) > len(rows):
        echo(f"  and {len(summary.classes) - len(rows):,} smaller classes")
    echo("\nColumns")
    by_use = defaultdict(list)
    for name, use in summary.columns.items():
        by_use[use].append(name)
    for use, names in by_use.items():
        echo(f"  {use}: {listing(names, 4)}")
    echo(f"\nWrote {printable(summary.output)}")


def print_demo(demo: Demo) -> None:
    echo(f"$ fewlabel label {demo.source} --target digit")
    print_labeled(demo.summary)
    echo(f"\nTrue error, against the hidden labels: {demo.true_error:.1%}")


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [[printable(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        echo("  ".join(["", first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]))
