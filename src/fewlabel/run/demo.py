"""The main job on real data whose answers are known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_digits

from fewlabel.errors import InputError
from fewlabel.model_selection import hide_labels
from fewlabel.run.job import Run
from fewlabel.run.results import LabelSummary

LABELS = 50


@dataclass(frozen=True)
class Demo:
    source: Path
    summary: LabelSummary
    true_error: float


def demo(folder: Path) -> Demo:
    """Save scikit-learn's digits with most labels blank, label the file, and mark the result."""
    digits = load_digits()
    kept = pl.Series("digit", hide_labels(digits.target, LABELS, random_state=0), nan_to_null=True)
    table = pl.DataFrame(digits.data, schema=digits.feature_names).with_columns(kept)
    text = table.cast(pl.Int64).write_csv().encode()
    source = folder / "digits.csv"
    if source.exists() and source.read_bytes() != text:
        raise InputError(f"{source} is not the demo's own file. Choose another folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    source.write_bytes(text)
    summary = Run(source, "digit").label()
    wrong = pl.read_csv(summary.output)["fewlabel_label"].to_numpy() != digits.target
    return Demo(source, summary, float(np.mean(wrong[kept.is_null().to_numpy()])))
