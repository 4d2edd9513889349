import errno
import json
from pathlib import Path

import pytest

from fewlabel.run.folder import RunFolder
from fewlabel.tables import Table

LABEL = "label tickets.csv --target team"
FOLDER = Path("tickets.fewlabel")


def contents():
    return {path.name: path.read_bytes() for path in FOLDER.iterdir() if path.name != ".lock"}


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


def test_a_run_killed_while_moving_its_files_is_completed(run, tickets, monkeypatch):
    run(LABEL)
    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "_finish_commit", lambda self: None)
        run(f"{LABEL} --seed 1")
    RunFolder(FOLDER, Path("tickets.csv"), "team")
    assert sorted(contents()) == ["labeled.csv", "run.json"]
    assert json.loads(contents()["run.json"])["summary"]["seed"] == 1
