"""The commands. Each imports its step late, so that --help is quick."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer, echo

import fewlabel
from fewlabel.cli import summaries
from fewlabel.cli.console import perform
from fewlabel.cli.options import (
    Encoding,
    Form,
    Format,
    Json,
    Out,
    Run,
    Scheduler,
    Seed,
    Sheet,
    as_share,
    reads_source,
)
from fewlabel.run.methods import DEFAULT_METHOD, METHODS
from fewlabel.run.options import Source

app = Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_METHODS = ", ".join(METHODS)


def _print_version(asked: bool) -> None:
    if asked:
        echo(f"fewlabel {fewlabel.__version__}")
        raise Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    """Label a whole table from a few labeled rows, and learn how many labels may be wrong."""


@app.command()
@reads_source
def label(
    source: Source,
    method: Annotated[str, Option(help=f"One of {_METHODS}.", metavar="NAME")] = DEFAULT_METHOD,
    out: Out = None,
    seed: Seed = 0,
    as_json: Json = False,
    scheduler: Scheduler = None,
    abandon_audit: Annotated[
        bool, Option("--abandon-audit", help="Give up an open audit, and learn from its answers.")
    ] = False,
) -> None:
    """Label every row whose target cell is blank."""
    with perform(summaries.labeled, as_json) as show:
        from fewlabel.run.steps.label import label

        show(
            label(
                source,
                method=method,
                out=out,
                seed=seed,
                scheduler=scheduler,
                abandon_audit=abandon_audit,
            )
        )


@app.command()
@reads_source
def suggest(
    source: Source,
    rows: Annotated[int, Option(help="How many.", min=1, max=10_000)] = 20,
    form: Format = Form.xlsx,
    out: Out = None,
    seed: Seed = 0,
    as_json: Json = False,
    scheduler: Scheduler = None,
) -> None:
    """Add a sheet of the rows most worth labeling."""
    with perform(summaries.suggested, as_json) as show:
        from fewlabel.run.steps.suggest import suggest

        show(suggest(source, rows=rows, form=form, out=out, seed=seed, scheduler=scheduler))


@app.command()
def audit(
    run: Run,
    rows: Annotated[int, Option(help="How many to check.", min=1, max=100_000)] = 300,
    max_error: Annotated[
        str, Option(help="The tolerable share of wrong labels.", metavar="SHARE")
    ] = "10%",
    form: Format = Form.xlsx,
    as_json: Json = False,
    scheduler: Scheduler = None,
) -> None:
    """Add a sheet of random rows for a person to check."""
    with perform(summaries.drawn, as_json) as show:
        from fewlabel.run.steps.audit import audit

        show(audit(run, rows=rows, max_error=as_share(max_error), form=form, scheduler=scheduler))


@app.command()
def certify(
    run: Run,
    max_error: Annotated[
        str | None,
        Option(help="Another tolerance than the audit's, at a cost in rows.", metavar="SHARE"),
    ] = None,
    as_json: Json = False,
    scheduler: Scheduler = None,
) -> None:
    """Turn the filled audit into a guarantee."""
    with perform(summaries.certified, as_json) as show:
        from fewlabel.run.steps.certify import certify

        tolerance = None if max_error is None else as_share(max_error)
        show(certify(run, max_error=tolerance, scheduler=scheduler))


@app.command()
def predict(
    run: Run,
    new: Annotated[Path, Argument(help="A file or folder with the same columns.", metavar="FILE")],
    out: Annotated[
        Path | None, Option(help="By default, FILE.labeled.csv or the like.", metavar="PATH")
    ] = None,
    as_json: Json = False,
    scheduler: Scheduler = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Label a new file with a run's model."""
    with perform(summaries.predicted, as_json) as show:
        from fewlabel.run.steps.predict import predict

        show(predict(run, new, out=out, encoding=encoding, sheet=sheet, scheduler=scheduler))


@app.command()
@reads_source
def evaluate(
    source: Source,
    labels: Annotated[
        list[int] | None, Option(help="How many labels to keep. Repeatable.", metavar="N")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(help=f"{_METHODS}, logistic or forest. Repeatable.", metavar="NAME"),
    ] = None,
    repeats: Annotated[int, Option(help="Draws of the labels for each count.", min=1)] = 3,
    rows: Annotated[int, Option(help="Use a sample of at most this many rows.", min=2)] = 5000,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Hide a labeled file's labels, and compare methods."""
    with perform(summaries.evaluated, as_json) as show:
        from fewlabel.run.steps.evaluate import evaluate

        show(
            evaluate(
                source,
                labels=labels or (),
                methods=method or (),
                repeats=repeats,
                rows=rows,
                seed=seed,
            )
        )


@app.command()
def demo(
    out: Annotated[Path, Option(help="Where to put the demo's files.", metavar="DIR")] = Path(
        "fewlabel-demo"
    ),
) -> None:
    """Label 1,797 digits from 50 labels, and mark the result."""
    with perform(summaries.demonstrated) as show:
        from fewlabel.run.steps.demo import demo

        show(demo(out))
