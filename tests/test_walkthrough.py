"""The tutorial and the guide to a rare class work as written, with the real text model."""

import json
import os
import re
import subprocess
import sys

import pytest
from support import BROWSER, ROOT

NO_HUB = 77
PLAYS = 3


def play(name):
    """In a process of its own, since this one is kept from the network."""
    online = {key: value for key, value in os.environ.items() if key != "HF_HUB_OFFLINE"}
    command = [sys.executable, ROOT / "tests/walkthrough.py", name, "--json"]
    done = subprocess.run(command, env=online, capture_output=True, text=True)
    if done.returncode == NO_HUB:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def play_until_claims_hold(name):
    """A real audit has no seed, and one in twenty may miss. So a claim fails if it always does."""
    missed = None
    for _ in range(PLAYS):
        found = play(name)
        now = {c["name"] for c in found["claims"] if not c["low"] <= c["truth"] <= c["high"]}
        if not (missed := now if missed is None else missed & now):
            return found
    pytest.fail(f"{missed} missed in each of {PLAYS} runs. The last: {found['claims']}")


def figures(pattern, text):
    found = [float(each.replace(",", "")) for each in re.findall(pattern, text, re.M)]
    assert found, pattern
    return found


def assert_page_is_near(name, found, tolerances):
    shown = (ROOT / f"docs/{name}.md").read_text("utf-8")
    for pattern, tolerance in tolerances.items():
        ours = sorted(figures(pattern, found["text"]))
        assert sorted(figures(pattern, shown)) == pytest.approx(ours, abs=tolerance), (
            f"{pattern} is stale. Run: python tests/walkthrough.py --write"
        )


@pytest.mark.skipif(not BROWSER, reason="needs Chromium on the PATH")
def test_tutorial():
    found = play_until_claims_hold("tutorial")
    claims = {each["name"]: each for each in found["claims"]}
    assert len(claims) == 8
    assert claims["error"]["truth"] < found["names_error"] < 0.2
    assert claims["error"]["high"] < 0.25
    assert claims["animal"]["high"] - claims["animal"]["low"] < 220
    assert found["checked"] == 200
    assert figures(r"and found (\d+) wrong", found["text"]) == [found["wrong_in_audit"]]
    assert found["answers_error"] == 0
    assert found["unaccepted"] == found["open_rows"]
    # After the names, the figures vary with the pace of the answers and with the audit's draw.
    tolerances = {
        r"^  \w+ +0 +(\d+)$": 25,
        r"names alone \| Nothing \| ([\d.]+)%": 1.5,
        r"answers: ([\d.]+)%, likely": 18,
        r"Guarantee: At most ([\d.]+)%": 11,
        r"\| At most [\d.]+% \| ([\d.]+)%": 6,
        r"^  \w+ +(\d+) \(": 110,
    }
    assert_page_is_near("tutorial", found, tolerances)


def test_rare_class():
    found = play_until_claims_hold("rare-class")
    claims = {each["name"]: each for each in found["claims"]}
    assert found["hunted"] >= 38
    assert claims["feeling"]["truth"] == 40
    assert claims["feeling"]["high"] < 80
    tolerances = {
        r"(\d+) of them with 'feeling'": 2,
        r"(\d+) such rows are found": 2,
        r"at least (\d+)% of the rows of 'feeling'": 10,
        r"at least (\d+)% of them were found": 15,
        r"missed at most (\d+)": 15,
    }
    assert_page_is_near("rare-class", found, tolerances)
