"""The quick way to replace a file's results, against reading all of its cells."""

import polars as pl
import pytest

from fewlabel.tables import read_table
from fewlabel.tables.text.lines import read_lines

ROWS = 'a,"b, c",kind\n1,"x, ""y""",p\n,Köln,\n3,=1,\n'


def results(labels, **more):
    columns = {"label": labels, "confidence": [1.0, 0.25, 0.5], "source": ["given"] * 3, **more}
    return pl.DataFrame({f"fewlabel_{name}": values for name, values in columns.items()})


@pytest.mark.parametrize(
    ("data", "first", "is_quick"),
    [
        (ROWS.encode(), "p", True),
        (ROWS.replace("\n", "\r\n").encode("utf-8-sig"), "p", True),
        (ROWS.encode(), "p, q", False),
        (ROWS.encode(), "p,q,r,s,t", False),
        (ROWS.encode("cp1252"), "p", False),
        (ROWS.encode("utf-16"), "p", False),
        (ROWS.replace("Köln", '"two\nlines"').encode(), "p", False),
        (ROWS.replace("Köln", "a\x1fb").encode(), "p", False),
        (ROWS.replace("\n", "\r").encode(), "p", False),
        (f"A title\n{ROWS}".encode(), "p", False),
        (f"{ROWS},,\n".encode(), "p", False),
        (b"a;kind\n1,5;p\n2,5;\n3,5;\n", "p", False),
    ],
)
def test_it_writes_the_same_bytes_or_declines(tmp_path, data, first, is_quick):
    source, labeled, slow, quick = (tmp_path / f"{name}.csv" for name in "abcd")
    source.write_bytes(data)
    read_table(source, "kind").write(labeled, results([first, "q", "q"]))
    lines = read_lines(labeled, 3, ["p", "é"])
    assert (lines is not None) == is_quick
    if lines:
        new = results(["p", "é", "p"], accepted=[True, False, True])
        read_table(labeled, "kind").write(slow, new)
        lines.write(quick, new)
        assert quick.read_bytes() == slow.read_bytes()
        assert read_lines(labeled, 3, ["p", "q, r"]) is None
