"""The docs' code runs, and their commands and links exist."""

import re
import shlex

import pytest
from support import ROOT
from typer.main import get_command

from fewlabel.cli import app

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(language):
    found = (
        (p, re.findall(rf"```{language}\n(.*?)```", p.read_text("utf-8"), re.S)) for p in PAGES
    )
    return [pytest.param(code, id=page.name) for page, codes in sorted(found) for code in codes]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_runs_and_prints(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out


def test_commands_parse():
    lines = [line for block in blocks("sh") for line in block.values[0].splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("fewlabel ")]
    assert len(commands) > 5
    for _, name, *arguments in commands:
        get_command(app).commands[name].make_context(name, arguments)


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_somewhere_and_tables_are_filled(page):
    text = page.read_text("utf-8")
    assert [
        each for each in re.findall(r"\]\(([^)#:]+)[)#]", text) if not (page.parent / each).exists()
    ] == []
    assert not re.search(r"-->\n<!-- /", text)


def test_a_script_can_tell_where_each_table_goes():
    markers = [m for page in PAGES for m in re.findall(r"<!-- [\w-]+ -->", page.read_text("utf-8"))]
    assert len(markers) == len(set(markers)) > 30
