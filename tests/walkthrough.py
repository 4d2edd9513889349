"""Follow the tutorial and the guide to a rare class as a reader would, in a temporary folder.

    python tests/walkthrough.py --write    # puts this run's output and pictures into docs/

The commands are those in the pages' `sh` blocks, in their order. Whatever stands between
<!-- name --> and <!-- /name --> is filled from the run. The answers come from truth.csv.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from huggingface_hub import model_info
from playwright.sync_api import expect, sync_playwright
from support import BROWSER, ROOT
from typer.testing import CliRunner

from fewlabel import Run
from fewlabel.cli import app
from fewlabel.defaults import ENGLISH_MODEL
from fewlabel.run.telling.wording import at_most

NO_HUB = 77
"""The exit status if the text model cannot be had."""
EXAMPLE = "examples/glossary"
TRUTH = dict(pl.read_csv(ROOT / EXAMPLE / "truth.csv").rows())
MOST_LABELS, AUDIT_ROWS = 60, 200
"""The tutorial gives both in its prose."""
SOME_ROWS = slice(1, None, 500)

_NEXT_WORD = """last => {
    const word = document.querySelector("main .row :is(.text, dd)")?.textContent;
    return document.querySelector("main .empty h2") ? [null] : word && word !== last && [word];
}"""
_HAS_PLANNED = "before => document.querySelector('.outlook').textContent !== before"
_HAS_LEARNED = """answers => answers === [...document.querySelectorAll(".counts .quiet")]
    .reduce((sum, each) => sum + Number(each.textContent), 0)"""


class Doc:
    """A page of the docs. Its commands are taken a block at a time, and its gaps are filled."""

    def __init__(self, name):
        self.text = (ROOT / f"docs/{name}.md").read_text("utf-8")
        blocks = re.findall(r"```sh\n(.*?)```", self.text, re.S)
        self.blocks = [list(map(shlex.split, block.splitlines())) for block in blocks]
        self.gaps = set(re.findall(r"<!-- /([\w-]+) -->", self.text))

    def run(self):
        """The output of each command in the next block."""
        return [execute(*command) for command in self.blocks.pop(0)]

    def fill(self, name, content):
        self.gaps.remove(name)
        gap = rf"(?s)(?<=<!-- {name} -->\n).*(?=<!-- /{name} -->)"
        self.text = re.sub(gap, lambda _: f"{content}\n", self.text)

    def show(self, name, *outputs):
        self.fill(name, f"```text\n{''.join(outputs)}```")


def execute(program, *arguments):
    if program == "cd":
        return os.chdir(*arguments)
    if program == "python":
        return subprocess.check_output([sys.executable, *arguments], text=True)
    assert program == "fewlabel", program
    # A process for each command would spend most of its time on imports.
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@contextmanager
def served(program, *arguments):
    """Gives the link, and ends with Ctrl+C."""
    command = [sys.executable, "-m", program, *arguments, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()


class Reader:
    """The person at the browser. Pictures are taken only if they have a folder to go to."""

    def __init__(self, page, pictures):
        self.page, self.pictures, self.word = page, pictures, None
        self.keys = {}

    def next_word(self):
        """None if the screen has no more rows."""
        return self.page.wait_for_function(_NEXT_WORD, arg=self.word).json_value()[0]

    def answer(self, most=None):
        """Press the key of each row's true class, and give the words."""
        words = []
        while len(words) != most and (word := self.next_word()):
            if not self.keys:
                buttons = self.page.locator(".choice").all_text_contents()
                self.keys = {text[1:]: text[0] for text in buttons}
            self.page.keyboard.press(self.keys[TRUTH[word]])
            words.append(word)
            self.word = word
        return words

    def label(self):
        """Answer until the page advises to stop. A person leaves it time to learn, too."""
        words, pace = [], 5 if self.pictures else 20
        while len(words) < MOST_LABELS and not self.page.locator(".advice.ready").count():
            words += self.answer(pace)
            self.page.wait_for_function(_HAS_LEARNED, arg=len(words))
            if len(words) == 40:
                self.picture("page")
        return words

    def click(self, role, name):
        self.page.get_by_role(role, name=name, exact=True).click()

    def picture(self, name):
        if self.pictures:
            self.page.mouse.move(0, 0)
            self.page.wait_for_timeout(500)
            self.page.screenshot(path=self.pictures / f"{name}.png", full_page=True)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def as_table(frame):
    return table(frame.columns, frame.rows())


def labeled(folder):
    rows = pl.read_csv(f"{folder}/labeled.csv", infer_schema=False)
    return rows.with_columns(truth=pl.col("word").replace_strict(TRUTH))


def error(rows):
    return (rows["fewlabel_label"] != rows["truth"]).mean()


def claim(name, low, high, truth):
    return {"name": name, "low": low, "high": high, "truth": truth}


def claims_of(guarantee, frozen, totals):
    """What the certificate says of the `frozen` predictions, beside what is true."""
    return [
        claim("error", 0, guarantee.error_bound, error(frozen)),
        *(claim(c.name, *c.total_interval, totals[c.name]) for c in guarantee.classes),
    ]


def tutorial(doc, pictures):
    install = doc.blocks.pop(0)  # `make wheel-check` tries that.
    assert install[-1] == ["pip", "install", "."]
    doc.run()
    doc.fill("table", as_table(pl.read_csv("glossary.csv")[SOME_ROWS]))
    doc.fill("topics", as_table(pl.read_csv("topics.csv")))
    doc.show("from-names", *doc.run())
    folder = "glossary.fewlabel"
    names_error = error(labeled(folder))

    (serve,) = doc.blocks.pop(0)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=BROWSER) as b:
        page = b.new_page(viewport={"width": 1080, "height": 600})
        page.set_default_timeout(180_000)
        reader = Reader(page, pictures)
        with served(*serve) as link:
            page.goto(link)
            page.get_by_label("Your name").fill("analyst")
            page.keyboard.press("Enter")
            given = reader.label()
            estimate = page.locator(".figure > *").all_text_contents()
            advice = page.locator(".advice").evaluate("p => p.firstChild.textContent")
            said = f"Estimated error after {len(given)} answers: {', '.join(estimate)}\n{advice}\n"
            doc.show("estimate", said)

            reader.click("link", "Audit")
            page.get_by_role("button", name="Draw the rows and start").wait_for()
            plan = page.locator(".outlook").text_content()
            page.get_by_label("Rows to check").fill(str(AUDIT_ROWS))
            expect(page.get_by_label("Tolerable error")).to_have_value("10")
            page.wait_for_function(_HAS_PLANNED, arg=plan)
            reader.picture("tutorial-audit")
            frozen = labeled(folder).filter(fewlabel_source="predicted")
            reader.click("button", "Draw the rows and start")
            checked = reader.answer()
            reader.click("button", "Get the certificate")
            headline = page.locator(".verdict").inner_text()
            reader.picture("tutorial-certificate")
            accepted = labeled(folder).filter(fewlabel_source="predicted", fewlabel_accepted="true")

            review, reviewed = page.get_by_role("link", name="unaccepted row"), []
            if review.count():  # It is optional, and after an unlucky draw it is long.
                review.click()
                reviewed = reader.answer(3)
                expect(page.locator("#saved")).to_have_text("Saved", timeout=60_000)
                reader.click("link", "Audit")
            with page.expect_download() as download:
                reader.click("button", "Download the labeled file")
            downloaded = download.value.path().read_bytes()

        (certificate,) = doc.run()
        if pictures:
            page.goto(Path(folder, "report.html").resolve().as_uri())
            reader.picture("report")
    doc.show("certificate", certificate)
    assert headline in certificate
    assert downloaded == Path(folder, "labeled.csv").read_bytes()

    guarantee, rows = Run.open(folder).certify(), labeled(folder)
    totals = Counter(TRUTH.values())
    whole, *classes = claims = claims_of(guarantee, frozen, totals)
    lines = [
        ["Error from the names alone", "Nothing", f"{names_error:.1%}"],
        [
            f"Error after {len(given)} answers",
            f"At most {at_most(whole['high'])}",
            f"{whole['truth']:.1%}",
        ],
        *(
            [f"Rows of `{c['name']}`", f"{c['low']} to {c['high']}", c["truth"]]
            for c in sorted(classes, key=lambda c: -c["truth"])
        ),
    ]
    doc.fill("truth", table(["Figure", "fewlabel said", "The truth"], lines))
    answer = rows.filter(word=given[0])
    some = pl.concat([rows[SOME_ROWS], answer]).unique("word", maintain_order=True)
    doc.fill("file", as_table(some.drop("truth")))
    answered = rows.filter(pl.col("word").is_in([*given, *checked, *reviewed]))
    return {
        "claims": [*claims, claim("accepted error", 0, 0.1, error(accepted) or 0)],
        "names_error": names_error,
        "checked": len(checked),
        "wrong_in_audit": frozen.filter(
            pl.col("word").is_in(checked), pl.col("fewlabel_label") != pl.col("truth")
        ).height,
        "answers_error": error(answered),
        "unaccepted": rows.filter(fewlabel_accepted="false").height,
        "open_rows": guarantee.open_rows,
    }


def rare_class(doc, _):
    doc.run()
    doc.show("first", *doc.run())
    doc.show("first-answers", *doc.run())
    doc.show("last", *doc.run()[-2:])
    doc.show("plan", doc.run()[-1])
    folder = "feelings.fewlabel"
    before = labeled(folder)
    doc.show("proof", doc.run()[-1])

    guarantee, rows = Run.open(folder).certify(), labeled(folder)
    (feeling,) = (c for c in guarantee.classes if c.name == "feeling")
    totals = Counter(t if t == "feeling" else "other" for t in TRUTH.values())
    seen = rows.filter(fewlabel_source="given")
    found, most = seen.filter(fewlabel_label="feeling").height, feeling.total_interval[1]
    doc.fill(
        "missed",
        f"> We read {seen.height} of the 2,000 rows, and found {found} feelings. With 95% "
        f"confidence, the table has at most {most},\n> so we missed at most {most - found}.\n\n"
        f"By `truth.csv`, the table has {totals['feeling']} feelings.",
    )
    is_feeling = pl.col("truth") == "feeling"
    frozen = before.filter(fewlabel_source="predicted").with_columns(
        truth=pl.when(is_feeling).then("truth").otherwise(pl.lit("other"))
    )
    share = 1 - error(rows.filter(is_feeling))
    return {
        "claims": [
            *claims_of(guarantee, frozen, totals),
            claim("found", feeling.found_at_least, 1, share),
        ],
        "hunted": before.filter(is_feeling, fewlabel_source="given").height,
    }


PLAYS = {"tutorial": tutorial, "rare-class": rare_class}


def play(name, write):
    """What the run found, with the page's `text` as this run would have it."""
    doc = Doc(name)
    with TemporaryDirectory() as place, chdir(place):
        shutil.copytree(ROOT / EXAMPLE, EXAMPLE, ignore=shutil.ignore_patterns("*.fewlabel"))
        found = PLAYS[name](doc, ROOT / "docs/images" if write else None)
    assert not doc.blocks, f"Commands that were not run: {doc.blocks}"
    assert not doc.gaps, f"Gaps that were not filled: {doc.gaps}"
    if write:
        (ROOT / f"docs/{name}.md").write_text(doc.text, "utf-8")
    return found | {"text": doc.text}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", nargs="*", choices=PLAYS, help="By default, both.")
    parser.add_argument("--write", action="store_true", help="Refresh the pages and pictures.")
    parser.add_argument("--json", action="store_true", help="Print all that each run found.")
    options = parser.parse_args()
    try:
        model_info(ENGLISH_MODEL, timeout=20)
    except Exception as trouble:  # The client passes on its network library's errors.
        print(f"Hugging Face cannot be reached for {ENGLISH_MODEL}: {trouble!r}", file=sys.stderr)
        sys.exit(NO_HUB)
    for name in options.pages or PLAYS:
        found = play(name, options.write)
        if options.json:
            print(json.dumps(found))
            continue
        for c in found["claims"]:
            print("{page}: {name} is {truth:g}, in {low:g} to {high:g}".format(page=name, **c))


if __name__ == "__main__":
    main()
