"""A real server in a process of its own, and a person at a real browser."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from support import BROWSER, blobs

expect.set_options(timeout=45_000)


class Served:
    def __init__(self, *options):
        command = [sys.executable, "-m", "fewlabel", "serve", *options, "--no-browser"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.link = self.process.stdout.readline().strip()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class Person:
    """Answers by the keyboard alone, and knows each row by its first fact, its number."""

    def __init__(self, page, truth):
        self.page, self.truth, self.errors = page, truth, []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: self.errors.append(error))

    def row(self):
        return int(self.page.locator("main .row dd").first.inner_text())

    def answer(self, count=1):
        rows = []
        for _ in range(count):
            rows.append(self.row())
            self.page.keyboard.type(f"{self.truth[rows[-1]]}\n")
        return rows

    def go(self, screen):
        self.page.get_by_role("link", name=screen, exact=True).press("Enter")
        expect(self.page.locator("nav [aria-current]")).to_have_text(screen)

    def wait_until_saved(self):
        expect(self.page.locator("#saved")).to_have_text("Saved")


@pytest.fixture
def truth(tmp_path, monkeypatch):
    """cases.csv, which has no label; gives each row's true class."""
    monkeypatch.chdir(tmp_path)
    X, truth, _ = blobs(sizes=(120, 100, 80))
    X += np.random.default_rng(0).normal(size=X.shape) * 2.5
    pl.DataFrame(X.round(2), list("abcd")).with_row_index("n").write_csv("cases.csv")
    return np.array(["billing", "login", "refund"])[truth].tolist()


@pytest.fixture
def serve(truth):
    started = []

    def start(*options, source="cases.csv"):
        started.append(Served(source, "--target", "team", *(options or ("--ignore", "n"))))
        return started[-1]

    yield start
    for each in started:
        each.kill()


@pytest.fixture
def visit(truth):
    """Open a link in a new tab of one browser."""
    if not BROWSER:
        pytest.skip("needs Chromium on the PATH")
    people = []
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=BROWSER).new_context()

        def open_tab(link):
            people.append(Person(context.new_page(), truth))
            people[-1].page.goto(link)
            return people[-1]

        yield open_tab
    assert [error for person in people for error in person.errors] == []
