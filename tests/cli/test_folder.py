import errno
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import polars as pl
import pytest

import fewlabel
from fewlabel.run.folder.predictions import read_predictions
from fewlabel.run.opening import in_folder
from fewlabel.tables import Table

LABEL = "label tickets.csv --target team"
SUGGEST = "suggest tickets.csv --target team --format csv"
FOLDER = Path("tickets.fewlabel")


def contents():
    files = (path for path in FOLDER.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(FOLDER)): path.read_bytes() for path in files}


def test_a_corrected_copy_is_kept_and_an_untouched_one_replaced(run, tickets):
    run(LABEL)
    first = contents()
    run(LABEL)
    assert contents() == first
    for number in (1, 2):
        (FOLDER / "labeled.csv").write_text(f"correction {number}")
        assert f"kept as labeled.edited-{number}.csv" in run(LABEL).stderr
    edits = {f"labeled.edited-{n}.csv": f"correction {n}".encode() for n in (1, 2)}
    assert contents() == first | edits


def test_a_folder_serves_one_source_and_target(run, tickets):
    run(LABEL)
    before = contents()
    tickets[0].reverse().write_csv("other.csv")
    for line in (
        "label tickets.csv --target city",
        f"label other.csv --target team --out {FOLDER}",
    ):
        assert "belongs to column 'team' of tickets.csv" in run(line).stderr
    assert contents() == before
    Path("other.csv").replace("tickets.csv")
    assert run(LABEL).exit_code == 0


def test_the_input_is_never_replaced(run, tickets):
    before = Path("tickets.csv").rename("labeled.csv").read_bytes()
    assert "would replace" in run("label labeled.csv --target team --out .").stderr
    assert Path("labeled.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("text", "message"), [("{", "damaged"), ('{"format_version": 99}', "newer")]
)
def test_an_unreadable_record_is_left_alone(run, tickets, text, message):
    FOLDER.mkdir()
    (FOLDER / "run.json").write_text(text)
    assert message in run(LABEL).stderr
    assert contents() == {"run.json": text.encode()}


def test_a_full_disk_leaves_the_earlier_run_whole(run, tickets, monkeypatch):
    def fill_disk(self, path, results):
        path.write_text("half a")
        raise OSError(errno.ENOSPC, "No space left on device")

    run(LABEL)
    before = contents()
    monkeypatch.setattr(Table, "write", fill_disk)
    assert "No space left" in run(f"{LABEL} --seed 1").stderr
    assert contents() == before


def in_new_process(line):
    return subprocess.Popen([sys.executable, "-m", "fewlabel", *line.split()])


def assert_whole(folder):
    assert len(read_predictions(folder)) == 180
    assert all((FOLDER / audit.sheet).exists() for audit in folder.record.audits)
    assert fewlabel.load(FOLDER / "model.zip").random_state == folder.fitted_source.seed


class Killed(BaseException):
    pass


@pytest.mark.parametrize("line", [f"{LABEL} --seed 1", f"audit {FOLDER}", SUGGEST])
def test_a_kill_at_any_rename_leaves_one_whole_run(run, tickets, monkeypatch, line):
    """Nothing is cleaned up after the kill, as nothing would be after a real one."""
    run(LABEL)
    shutil.copytree(FOLDER, "before")
    for survived in count():
        renames = iter(range(survived))

        def dying(real, renames=renames):
            def rename(*arguments):
                if next(renames, None) is None:
                    shutil.copytree(FOLDER, "killed")
                    raise Killed
                return real(*arguments)

            return rename

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(os, "rename", dying(os.rename))
            patch.setattr(os, "replace", dying(os.replace))
            run(line)
            break
        shutil.rmtree(FOLDER)
        Path("killed").rename(FOLDER)
        (FOLDER / "labeled.csv").write_text("corrected meanwhile")
        in_folder(FOLDER, None, assert_whole)
        assert b"corrected meanwhile" in contents().values()
        shutil.rmtree(FOLDER)
        shutil.copytree("before", FOLDER)
    assert survived >= 3


def test_commands_at_once_each_get_their_turn(run, tickets):
    lines = [LABEL, f"{SUGGEST} --seed 1", f"{SUGGEST} --seed 2"]
    assert [each.wait() for each in [in_new_process(line) for line in lines]] == [0, 0, 0]
    keys = [pl.read_csv(sheet)["fewlabel_key"] for sheet in (FOLDER / "sheets").iterdir()]
    assert pl.concat(keys).n_unique() == 40
    assert run(f"audit {FOLDER}").exit_code == 0


def test_a_run_keeps_its_options_until_each_is_changed(run, tickets):
    def labeled(options=""):
        return json.loads(run(f"{LABEL} --json {options}").stdout)

    first = labeled("--ignore a --id id --method poisson --keep-case --unlabeled NA")
    run(SUGGEST)
    again = labeled()
    assert all(again[name] == first[name] for name in ("columns", "method", "classes"))
    assert any("keeps its options --method 'poisson'" in note for note in again["notes"])
    changed = labeled("--ignore b --no-keep-case --forget method")
    assert (changed["columns"]["a"], changed["columns"]["b"]) == ("number", "left out (--ignore)")
    assert (changed["method"], len(changed["classes"])) == ("auto", 2)
    assert run(f"{LABEL} --ignore nothing").exit_code == 1
    assert labeled()["columns"] == changed["columns"]
    assert len(labeled("--forget all")["classes"]) == 3
    assert not any("keeps its options" in note for note in labeled()["notes"])


@pytest.mark.parametrize(("mode", "closed"), [(0o600, 0o077), (0o640, 0o007)])
def test_nothing_is_more_readable_than_the_source(run, tickets, answer, mode, closed):
    Path("tickets.csv").chmod(mode)
    tickets[0].write_csv("new.csv")
    for line in (SUGGEST, LABEL, f"audit {FOLDER}", f"predict {FOLDER} new.csv"):
        assert run(line).exit_code == 0
    made = [FOLDER, *FOLDER.rglob("*"), Path("new.labeled.csv")]
    assert [path for path in made if path.stat().st_mode & closed] == []
    assert (FOLDER / "labeled.csv").stat().st_mode & 0o040 == mode & 0o040


def test_output_in_a_code_page_that_lacks_a_class(run, tickets):
    tickets[0].with_columns(pl.col("team").replace("billing", "猫")).write_csv("tickets.csv")
    command = [sys.executable, "-m", "fewlabel", *LABEL.split(), "--method", "poisson"]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert (
        b"\\u732b" in subprocess.run(command, env=windows, capture_output=True, check=True).stdout
    )
