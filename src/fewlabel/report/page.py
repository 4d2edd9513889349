"""A report as one HTML page, with no script and nothing to fetch."""

from functools import cache

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from fewlabel.report.data import Dot, Report

# Paul Tol's muted scheme, which color-blind readers can tell apart. Further classes are gray.
_COLORS = ["#332288", "#cc6677", "#117733", "#ddcc77", "#88ccee", "#882255", "#44aa99", "#999933",
           "#aa4499", "#ee8866"]  # fmt: skip
_OTHERS = "#bbbbbb"
_ERROR_STEPS = 0.0025, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.25


def render(report: Report) -> str:
    classes = report.classes
    by_size = sorted(range(len(classes)), key=lambda code: -classes[code].size)
    colors = dict.fromkeys(by_size, _OTHERS) | dict(zip(by_size, _COLORS, strict=False))
    worst = max((error for _, error in report.estimated_curve + report.audited_curve), default=0)
    worst = max(worst, report.accepted.max_error if report.accepted else 0)
    return _template().render(
        vars(report),
        colors=colors,
        named=len(_COLORS),
        order=sorted(by_size, key=lambda code: not classes[code].missed),
        scale=max(1, *(max(each.total_range or [each.size]) for each in classes)),
        checked={(pair.predicted, pair.answer): pair.rows for pair in report.confusion},
        error_step=next(step for step in _ERROR_STEPS if 4 * step >= worst),
        dots=_fitted(report.dots),
    )


@cache
def _template() -> Template:
    loader = PackageLoader(__package__, ".")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["count"] = "{:,}".format
    return pages.get_template("page.html")


def _fitted(dots: list[Dot]) -> list[Dot]:
    """The dots in a square of side 100. A few far ones go to its edge, to leave the rest room."""
    if not dots:
        return []
    places = np.array([(dot.x, dot.y) for dot in dots])
    low, high = np.quantile(places, [0.005, 0.995], axis=0)
    places = 100 * np.clip((places - low + 1e-9) / (high - low + 2e-9), 0, 1)
    placed = zip(dots, places.round(1).tolist(), strict=True)
    return [Dot(x, y, dot.code, dot.given) for dot, (x, y) in placed]
