"""The commands and their arguments. Each imports its step late, so that --help is quick."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from fewlabel.cli.console import print_json, working
from fewlabel.cli.summaries import print_demo, print_labeled
from fewlabel.run.methods import DEFAULT_METHOD, METHODS
from fewlabel.run.options import Source

app = Typer(
    help="Label a whole table from a few labeled rows.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

File = Annotated[Path, Argument(help="A CSV or TSV file.", metavar="FILE")]
Target = Annotated[str, Option(help="The column with the labels.", metavar="COLUMN")]
Seed = Annotated[int, Option(help="The same seed gives the same result.", min=0, max=2**32 - 1)]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Encoding = Annotated[
    str | None, Option(help="The file's encoding, if not UTF-8, UTF-16 or cp1252.", metavar="NAME")
]
Unlabeled = Annotated[
    list[str] | None, Option(help="A label that means no label. Repeatable.", metavar="VALUE")
]
KeepCase = Annotated[bool, Option("--keep-case", help="Count Spam and SPAM as two classes.")]
NumericClasses = Annotated[
    bool, Option("--numeric-classes", help="The target's numbers are codes, not measurements.")
]
Ignore = Annotated[
    list[str] | None, Option(help="A column not to learn from. Repeatable.", metavar="COLUMN")
]


@app.command()
def label(
    file: File,
    target: Target,
    method: Annotated[
        str, Option(help=f"One of {', '.join(METHODS)}.", metavar="NAME")
    ] = DEFAULT_METHOD,
    out: Annotated[
        Path | None, Option(help="The run folder; by default, FILE.fewlabel.", metavar="DIR")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
    ignore: Ignore = None,
    unlabeled: Unlabeled = None,
    keep_case: KeepCase = False,
    numeric_classes: NumericClasses = False,
    encoding: Encoding = None,
) -> None:
    """Label every row whose target cell is blank."""
    source = Source(
        file, target, encoding, unlabeled or (), keep_case, numeric_classes, ignore or ()
    )
    with working() as notes:
        from fewlabel.run.label import label

        summary = label(source, method=method, out=out, seed=seed)
        notes.extend(summary.notes)
    (print_json if as_json else print_labeled)(summary)


@app.command()
def demo(
    out: Annotated[Path, Option(help="Where to put the demo's files.", metavar="DIR")] = Path(
        "fewlabel-demo"
    ),
) -> None:
    """Label 1,797 handwritten digits from 50 labels, and print the true error."""
    with working():
        from fewlabel.run.demo import demo

        result = demo(out)
    print_demo(result)
