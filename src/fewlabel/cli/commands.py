"""The commands. Each calls one method of `Run`, which loads late so that --help is quick."""

from pathlib import Path
from threading import Thread
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer, echo

import fewlabel
from fewlabel.cli import summaries
from fewlabel.cli.console import explained, perform, show_warnings
from fewlabel.cli.options import (
    Encoding,
    Folder,
    Form,
    Format,
    Json,
    Out,
    Probabilities,
    Request,
    Scheduler,
    Sheet,
    reads_source,
)
from fewlabel.run.methods import METHODS
from fewlabel.run.options import Source, as_share, checked_options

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


def _run(request: Request | Path, out: Path | None = None, scheduler: str | None = None) -> Any:
    class CommandRun(fewlabel.Run):
        @staticmethod
        def phrased(message: str) -> str:
            return message  # The steps' messages name commands and options already.

    if isinstance(request, Path):
        return CommandRun.open(request, scheduler=scheduler)
    return CommandRun(request.path, request.target, out=out, scheduler=scheduler, **request.options)


@app.command()
@reads_source()
def label(
    request: Request,
    out: Out = None,
    as_json: Json = False,
    scheduler: Scheduler = None,
    abandon_audit: Annotated[
        bool, Option("--abandon-audit", help="Give up an open audit, and learn from its answers.")
    ] = False,
    probabilities: Probabilities = False,
) -> None:
    """Label every row whose target cell is blank."""
    with perform(summaries.labeled, as_json) as show:
        run = _run(request, out, scheduler)
        show(run.label(abandon_audit=abandon_audit, probabilities=probabilities))


@app.command()
@reads_source("method")
def suggest(
    request: Request,
    rows: Annotated[int, Option(help="How many.", min=1, max=10_000)] = 20,
    find: Annotated[
        str | None, Option(help="Hunt for the rows of one class.", metavar="CLASS")
    ] = None,
    form: Format = Form.xlsx,
    out: Out = None,
    as_json: Json = False,
    scheduler: Scheduler = None,
) -> None:
    """Add a sheet of the rows most worth labeling."""
    with perform(summaries.suggested, as_json) as show:
        show(_run(request, out, scheduler).suggest_sheet(rows, form, find=find))


@app.command()
@reads_source()
def serve(
    request: Request,
    port: Annotated[
        int | None, Option(help="By default, a free one.", min=0, max=65_535, metavar="N")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
    out: Out = None,
) -> None:
    """Label, audit and review in your browser."""

    def announce(link: str) -> None:
        echo(link)
        echo("Open this link, and keep it to yourself. Press Ctrl+C here to stop.", err=True)
        if browser:
            import webbrowser

            Thread(target=webbrowser.open, args=[link], daemon=True).start()

    with explained():
        from fewlabel.web.server import serve

        show_warnings()
        serve(_run(request, out), request.path.resolve().name, request.target, port, announce)


@app.command()
def answers(
    run: Folder,
    withdraw: Annotated[
        str | None,
        Option(help="Take back those of a person, or of a sheet that is gone.", metavar="NAME"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show who gave the run's answers, and when."""
    with perform(summaries.answered, as_json) as show:
        if withdraw is not None:
            _run(run).withdraw(withdraw)
        show(_run(run).answers().to_dicts())


@app.command()
def audit(
    run: Folder,
    rows: Annotated[int, Option(help="How many to check.", min=1, max=100_000)] = 300,
    max_error: Annotated[
        str, Option(help="The tolerable share of wrong labels.", metavar="SHARE")
    ] = "10%",
    aim: Annotated[
        str | None, Option("--class", help="Learn most about this class.", metavar="CLASS")
    ] = None,
    plan: Annotated[
        bool, Option("--plan", help="Say what the audit could prove, and draw nothing.")
    ] = False,
    form: Format = Form.xlsx,
    as_json: Json = False,
    scheduler: Scheduler = None,
) -> None:
    """Add a sheet of random rows for a person to check."""
    with perform(summaries.planned if plan else summaries.drawn, as_json) as show:
        job, tolerance = _run(run, scheduler=scheduler), as_share(max_error, "--max-error")
        if plan:
            show(job.audit_plan(rows, tolerance, aim=aim))
        else:
            show(job.audit_sheet(rows, tolerance, form, aim=aim))


@app.command()
def certify(
    run: Folder,
    max_error: Annotated[
        str | None,
        Option(help="Another tolerance than the audit's, at a cost in rows.", metavar="SHARE"),
    ] = None,
    as_json: Json = False,
    scheduler: Scheduler = None,
) -> None:
    """Turn the filled audit into a guarantee."""
    with perform(summaries.certified, as_json) as show:
        tolerance = None if max_error is None else as_share(max_error, "--max-error")
        show(_run(run, scheduler=scheduler).certify(tolerance))


@app.command()
def review(
    run: Folder,
    rows: Annotated[
        int | None, Option(help="How many. By default all, or 100 before an audit.", min=1)
    ] = None,
    form: Format = Form.xlsx,
    as_json: Json = False,
    scheduler: Scheduler = None,
) -> None:
    """Add a sheet of the rows in doubt, or take in its answers."""
    with perform(summaries.reviewed, as_json) as show:
        show(_run(run, scheduler=scheduler).review_sheet(rows, form))


@app.command()
def predict(
    run: Folder,
    new: Annotated[Path, Argument(help="A file or folder with the same columns.", metavar="FILE")],
    out: Annotated[
        Path | None, Option(help="By default, FILE.labeled.csv or the like.", metavar="PATH")
    ] = None,
    as_json: Json = False,
    scheduler: Scheduler = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    probabilities: Probabilities = False,
) -> None:
    """Label a new file with a run's model, and look for drift."""
    with perform(summaries.predicted, as_json) as show:
        job = _run(run, scheduler=scheduler)
        show(job.predict(new, out, encoding=encoding, sheet=sheet, probabilities=probabilities))


@app.command()
@reads_source("method", "share", "classes", "forget")
def evaluate(
    request: Request,
    labels: Annotated[
        list[int] | None, Option(help="How many labels to keep. Repeatable.", metavar="N")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(help=f"{_METHODS}, logistic or forest. Repeatable.", metavar="NAME"),
    ] = None,
    repeats: Annotated[int, Option(help="Draws of the labels for each count.", min=1)] = 3,
    rows: Annotated[int, Option(help="Use a sample of at most this many rows.", min=2)] = 5000,
    as_json: Json = False,
) -> None:
    """Hide a labeled file's labels, and compare methods."""
    with perform(summaries.evaluated, as_json) as show:
        from fewlabel.run.steps.evaluate import evaluate

        source = Source(request.path, request.target, **checked_options(request.options))
        show(
            evaluate(source, labels=labels or (), methods=method or (), repeats=repeats, rows=rows)
        )


@app.command()
def demo(
    out: Annotated[Path, Option(help="Where to put the demo's files.", metavar="DIR")] = Path(
        "fewlabel-demo"
    ),
) -> None:
    """Label 1,797 digits from 50 labels, and mark the result."""
    with perform(summaries.demonstrated) as show:
        from fewlabel.run.demo import demo

        show(demo(out))
