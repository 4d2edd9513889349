"""The page in a real browser."""

from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect
from support import TWINS, colored

from fewlabel import Run

HOSTILE = "<img src=x onerror=alert(1)></p>{{ 7 * 7 }}"


def standing():
    return Run.open("cases.fewlabel").answers().filter(pl.col("withdrawn").is_null())


def given():
    """Each answered row's label, by its number, as a fit reads them."""
    run = Run.open("cases.fewlabel")
    run.label()
    rows = run.labeled().filter(fewlabel_source="given")
    return dict(zip(rows["n"].cast(int), rows["fewlabel_label"], strict=True))


def test_from_no_labels_to_a_certificate_and_a_finished_file(serve, visit, truth):
    server = serve()
    person = visit(server.link)
    page, requests = person.page, []
    page.on("request", lambda request: requests.append(request.url))
    labeled = person.answer(24)
    expect(page.locator(".figure")).to_contain_text("likely")

    person.go("Find")
    page.get_by_role("link", name="refund").press("Enter")
    expect(page.locator(".heading")).to_contain_text("are left")
    assert [truth[row] for row in person.answer(3)].count("refund") >= 2
    person.wait_until_saved()

    person.go("Table")
    page.get_by_label("Class", exact=True).select_option("login")
    expect(page.locator("tbody .tag")).to_have_text(["login"] * 25)
    page.locator("tbody button").first.press("Enter")
    expect(page.locator(".reason .tag")).to_have_count(3)
    expect(page.locator(".reasons")).to_contain_text("login")
    page.keyboard.press("Escape")

    person.go("Audit")
    page.get_by_label("Rows to check").fill("5")
    expect(page.locator(".outlook")).to_contain_text("5 rows can prove no less")
    page.get_by_label("Rows to check").fill("60")
    page.get_by_label("Tolerable error").fill("5")
    expect(page.locator(".outlook")).to_contain_text("your tolerance of 5%")
    page.get_by_role("button", name="Draw the rows").press("Enter")
    expect(page.locator(".heading")).to_contain_text("0 of 60")
    frozen = Run.open("cases.fewlabel").labeled()["fewlabel_label"]
    checked = person.answer(60)
    assert len({*checked, *labeled}) == 84
    page.get_by_role("button", name="Get the certificate").press("Enter")
    expect(page.locator(".verdict")).to_contain_text("of the 273 predicted labels")
    wrong = sum(frozen[row] != truth[row] for row in checked)
    expect(page.locator("main")).to_contain_text(f"checked 60 random rows, and found {wrong} wrong")

    person.go("Review")
    shown = page.locator("main .row, main .empty h2")
    while shown.evaluate("element => element.matches('.row')"):
        person.answer()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").press("Enter")
    output = pl.read_csv(download.value.path())
    assert download.value.suggested_filename == "cases.labeled.csv"
    assert output["fewlabel_accepted"].all()
    answered = output.filter(fewlabel_source="given")
    assert len(answered) >= 87
    assert answered["fewlabel_label"].to_list() == [truth[row] for row in answered["n"]]
    assert all(each.startswith(server.link.partition("?")[0]) for each in requests)


def test_keys_undo_changes_a_reload_and_two_tabs(serve, visit, truth):
    link = serve().link
    first = visit(link)
    first.page.get_by_label("Your name").fill("first")
    first.page.keyboard.press("Enter")
    rows = first.answer(8)
    undone = first.row()
    first.page.keyboard.press("1")
    after = first.row()
    first.page.keyboard.press("Backspace")
    assert first.row() == undone
    rows += first.answer()
    assert first.row() == after
    first.page.keyboard.press("1")
    first.wait_until_saved()
    first.page.reload()
    expect(first.page.locator("#tally")).to_contain_text("10 answers")
    first.page.keyboard.press("Backspace")
    assert first.row() == after
    first.page.keyboard.press("?")
    keys = first.page.locator(".choice span").all_inner_texts()
    assert keys == list(dict.fromkeys(truth[row] for row in rows))

    second = visit(link)
    second.page.get_by_label("Your name").fill("second")
    second.page.keyboard.press("Enter")
    for person in [first, second] * 8:
        rows.append(person.row())
        person.page.keyboard.press(str(keys.index(truth[rows[-1]]) + 1))
    assert len({*rows, after}) == 26
    second.wait_until_saved()
    assert dict(standing()["by"].value_counts().rows()) == {"first": 18, "second": 8}

    first.go("Answers")
    first.page.locator("tbody tr", has_text=f"n: {rows[-1]} ").get_by_role("button").press("Enter")
    first.page.keyboard.type("other\n")
    expect(first.page.locator("tbody tr").first).to_contain_text("other")
    assert given() == {row: truth[row] for row in rows} | {rows[-1]: "other"}


def test_a_killed_server_loses_no_answer_and_the_page_says_so(serve, visit, truth):
    server = serve()
    person = visit(server.link)
    rows = person.answer(12)
    person.wait_until_saved()
    person.row()
    person.page.route("**/turn?*", lambda route: None)  # The page has not noticed yet.
    server.kill()
    assert len(standing()) == 12
    rows += person.answer()
    person.page.unroute_all()
    expect(person.page.locator("#trouble")).to_contain_text("The server is gone")
    expect(person.page.locator("#trouble")).to_contain_text("keeps 1 answer")
    expect(person.page.locator("#saved")).to_have_text("Not saved yet")
    again = visit(serve().link)
    expect(again.page.locator("#tally")).to_contain_text("13 answers")
    assert again.row() not in rows
    assert given() == {row: truth[row] for row in rows}


def test_text_stays_text_on_a_narrow_screen_and_trouble_is_named(serve, visit):
    table = pl.read_csv("cases.csv").with_columns(pl.lit(HOSTILE + "w" * 200).alias(HOSTILE))
    table.write_csv("cases.csv")
    person = visit(serve().link)
    page = person.page
    page.set_viewport_size({"width": 360, "height": 700})
    person.answer(6)
    person.row()
    page.keyboard.type(f"{HOSTILE}\n")
    for screen in ("Answers", "Table", "Find", "Label"):
        person.go(screen)
        expect(page.locator("main")).to_contain_text(HOSTILE)
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    Path("cases.csv").write_text("n,a\n1,2\n3,4\n5,6,7\n8,9\n")
    expect(page.locator("#trouble")).to_contain_text("Put quotes around cells")
    table.reverse().write_csv("cases.csv")
    expect(page.locator(".notes")).to_contain_text("cases.csv has changed")
    expect(page.locator("#trouble")).to_be_hidden()
    assert len(given()) == 7


@pytest.mark.filterwarnings("ignore")
def test_pictures_show_and_a_broken_one_says_so(serve, visit):
    Path("photos").mkdir()
    for number in range(3):
        Path(f"photos/{number}.png").write_bytes(colored("red", number) if number else b"secret")
    server = serve("--image-model", str(TWINS / "dinov2"), source="photos")
    page = visit(server.link).page
    for _ in range(3):
        if page.locator("main .row dd").inner_text() == "0.png":
            expect(page.locator("main .row")).to_contain_text("cannot be shown")
        else:
            expect(page.locator("main .row img")).to_have_js_property("naturalWidth", 30)
        page.keyboard.type("red\n")
    expect(page.locator("main")).to_contain_text("No row is left to label")
    page.keyboard.press("Backspace")
    page.keyboard.type("blue\n")
    expect(page.locator("#saved")).to_have_text("Saved")
    saved_as = page.request.get(server.link.replace("/?", "/download?")).headers
    assert '"photos.labeled.csv"' in saved_as["content-disposition"]
    by_path = server.link.replace("/?", "/picture?name=photos/1.png&")
    assert page.request.get(by_path).status == 404


def test_what_is_typed_is_what_is_stored(serve, visit):
    person, typed = visit(serve().link), {}
    page = person.page
    person.go("Review")
    expect(page.locator("main")).to_contain_text("Label some rows first")
    person.go("Label")

    def give(keys, name, classes):
        typed[person.row()] = name
        page.keyboard.type(keys)
        expect(page.locator(".choice")).to_have_count(classes)

    give("not spam\n", "not spam", 1)
    give("sapm\n", "spam", 2)
    give("spam\n", "spam", 3)
    give("no\n", "not spam", 3)
    page.keyboard.type("ca")
    for key in ["Backspace"] * 4 + ["Escape"]:
        page.keyboard.press(key)
    typed[person.row()] = "spam"
    page.get_by_title("spam", exact=True).dblclick()
    give("1", "spam", 3)
    page.get_by_label("Your name").fill("renamed")
    page.keyboard.press("Enter")
    page.keyboard.press("Backspace")
    give("3", "spam", 3)

    person.go("Answers")
    page.locator("tbody tr", has_text="sapm").get_by_role("button").press("Enter")
    page.keyboard.press("3")
    expect(page.locator("dialog")).to_have_count(0)
    person.go("Label")
    expect(page.locator(".choice")).to_have_text(["1not spam", "3spam"])
    give(" 2fa\n", "2fa", 3)
    person.wait_until_saved()
    assert given() == typed


def test_quick_keys_all_count(serve, visit, truth):
    table = pl.read_csv("cases.csv")
    table.with_columns(team=pl.Series(truth[:9] + [None] * 291)).write_csv("cases.csv")
    person, typed = visit(serve().link), {}
    page = person.page
    expect(page.locator(".choice")).to_have_count(3)
    person.row()
    # The server learns of no answer, so no new row arrives.
    held = []
    page.route("**/answer?*", lambda route: held.append(route))
    for _ in range(20):
        typed[person.row()] = page.locator(".choice span").first.inner_text()
        page.keyboard.press("1")
    held[0].continue_()
    page.unroute_all()
    person.wait_until_saved()
    assert given() == typed | dict(enumerate(truth[:9]))
