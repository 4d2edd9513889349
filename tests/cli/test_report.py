"""The report in a real browser."""

from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import sync_playwright
from support import BROWSER

HOSTILE = "<img src=x onerror=alert(1)></td>{{ 7 * 7 }}" + "w" * 80
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium on the PATH")


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER).new_page()


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_fits_fetches_nothing_and_keeps_text_as_text(run, tickets, page, width):
    table = tickets[0].rename({"city": HOSTILE})
    table.with_columns(pl.col("team").replace("billing", HOSTILE)).write_csv("tickets.csv")
    run("label tickets.csv --target team")
    requests, address = [], Path("tickets.fewlabel/report.html").resolve().as_uri()
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(address)
    sections = page.eval_on_selector_all("section", "all => all.map(each => each.id)")
    assert sections == ["verdict", "classes", "next", "coverage", "map", "notes", "method"]
    page.click("#columns summary")
    assert page.inner_text(".kind") == "Estimate"
    assert all(HOSTILE in page.inner_text(part) for part in ("#classes", "#map", "#columns"))
    assert (page.locator("img").count(), page.locator("#map circle").count()) == (0, 180)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert requests == [address]


def test_the_next_command_and_the_verdict_follow_the_audit(run, tickets, answer, page):
    def text(part):
        page.goto(Path("tickets.fewlabel/report.html").resolve().as_uri())
        return page.locator(part).first.inner_text()

    run("label tickets.csv --target team")
    run(text("#next code").removeprefix("fewlabel "))
    answer("tickets.fewlabel/sheets/audit-1.xlsx")
    run(text("#next code").removeprefix("fewlabel "))
    assert (text(".kind"), text("h1")[:21]) == ("Guarantee", "At most 0% of the 162")
