"""Text as the values of a category, and as the parts of codes."""

import polars as pl

from fewlabel.features.parsing.cells import Cells, as_text

_MOST_PARTS = 100_000
_SAMPLE_ROWS = 50_000
_MIXED = r"[a-z\d]*(?:[a-z]\d|\d[a-z])[a-z\d]*"


def as_category(cells: Cells) -> Cells:
    """Yes and YES are one value. Single letters are codes, in which case may matter."""
    text = as_text(cells)
    distinct = text.unique()
    plain = distinct.str.normalize("NFKC").str.replace_all(r"\s+", " ")
    plain = plain.str.to_lowercase().zip_with(plain.str.len_chars() > 1, plain)
    return text.replace_strict(distinct, plain)


def code_parts(text: Cells) -> Cells:
    """For each cell, the list of its runs of letters and of digits, and itself after a "="."""
    runs = text.str.extract_all(r"\p{Han}|[\p{L}\p{M}--\p{Han}]+|\d+")
    return runs.list.concat(("=" + text).reshape((-1, 1)).arr.to_list()).list.unique()


def shared_parts(text: Cells) -> pl.DataFrame:
    """Each `part` that some of the distinct cells share but not all, with its `share` of them."""
    text = text.gather_every(len(text) // _SAMPLE_ROWS + 1)
    mixed = text.str.extract_all(_MIXED).explode(empty_as_null=False)
    layouts = mixed.str.replace_all(r"\d+", "0").str.replace_all(r"\D+", "a")
    # A code keeps to a layout. A hash does not, and its parts are shared only by chance.
    varied = len(mixed) and layouts.unique_counts().to_numpy().max() < len(mixed) / 2
    if varied and mixed.str.len_chars().to_numpy().mean() >= 5:
        text = text.str.replace_all(rf"{_MIXED}|_", " ").str.replace_all(r"\b\w\w?\b", " ")
    parts = code_parts(text.str.replace_all(r"[a-z\d]*(\d+[a-z]+){3}[a-z\d]*", " "))
    counts = parts.explode().alias("part").value_counts(name="cells")
    # Numbers, such as those of houses, often meet by chance.
    least = pl.when(pl.col("part").str.contains(r"^\d")).then(max(5, len(text) / 50)).otherwise(2)
    shared = pl.col("cells").is_between(least, len(text) - max(2, len(text) / 100))
    counts = counts.filter(shared, ~pl.col("part").str.starts_with("="))
    counts = counts.sort(["cells", "part"], descending=[True, False]).head(_MOST_PARTS)
    return counts.select("part", share=pl.col("cells") / len(text))
