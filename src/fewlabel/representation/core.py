"""The rows that the default's members learn from, and when their representation can be kept."""

import hashlib
import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from fewlabel.features.encoder import Parts
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.threads import batches
from fewlabel.representation.preparation import view_width
from fewlabel.representation.representation import Representation, Rows
from fewlabel.representation.views import View
from fewlabel.targets.labels import Labels

LEAST_ROWS, MOST_ROWS = 3000, 15_000
_CELLS = 5_000_000


@dataclass(frozen=True)
class Kept:
    """What was learned without labels, as plain data, from the rows and seed of this digest."""

    digest: str
    values: dict


@dataclass(frozen=True)
class Core:
    """Some `rows` of a table's `parts`, and their representation."""

    parts: Parts
    rows: np.ndarray
    table: Representation
    may_be_words: bool
    digest: str

    @classmethod
    def of(
        cls,
        parts: Parts,
        labels: Labels,
        may_be_words: bool,
        seed: int,
        earlier: Core | Kept | None = None,
    ) -> Core:
        """What an `earlier` fit learned is taken over if it had the same rows and the same seed."""
        rows = _choose_rows(parts, labels, seed)
        own = parts if len(rows) == len(parts) else parts[rows]
        digest = _digest(own, f"{seed} {may_be_words}")
        if isinstance(earlier, Core) and earlier.digest == digest:
            return cls(parts, rows, earlier.table, may_be_words, digest)
        values = earlier.values if isinstance(earlier, Kept) and earlier.digest == digest else None
        return cls(
            parts, rows, Representation(own, may_be_words, seed, values), may_be_words, digest
        )

    @property
    def kept(self) -> Kept:
        return Kept(self.digest, dict(self.table.kept))

    def on_all_rows(self, view: View) -> Matrix:
        table, own = self.table, self.table[view]  # This learns the view's steps.
        if len(self.rows) == len(self.parts):
            return own
        prepared = (table.preparation(self.parts[each]) for each in batches(len(self.parts), 5000))
        stack = partial(sparse.vstack, format="csr") if sparse.issparse(own) else np.vstack
        return stack([Rows(each, table.steps).named(table.name(view)) for each in prepared])


def sample_order(n_rows: int, seed: int) -> np.ndarray:
    """A core takes the first rows of this order, so more labels among those leave it as it is."""
    return np.random.default_rng(seed).permutation(n_rows)


def _choose_rows(parts: Parts, labels: Labels, seed: int) -> np.ndarray:
    """A sample and the labeled rows. The sample shrinks, in steps, as each row costs more."""
    cost = max(view_width(parts), 4 * len(labels.classes), 1)
    most_labeled = int(np.clip(2 * _CELLS // cost, LEAST_ROWS, 2 * MOST_ROWS))
    cost = 2 ** round(math.log2(max(cost, len(labels.labeled))))
    order = sample_order(len(parts), seed)
    sample = order[: int(np.clip(_CELLS // cost, LEAST_ROWS, MOST_ROWS))]
    labeled = labels.sample_labeled(most_labeled, np.random.default_rng(seed))
    # Where most rows have labels, the sample alone would hold too few of the others.
    others = order[labels.codes[order] < 0][: len(sample) // 3]
    return np.unique(np.concatenate([sample, labeled, others]))


def _digest(parts: Parts, settings: str) -> str:
    digest = hashlib.sha256(settings.encode())
    blocks: list[Matrix] = [parts.columns, parts.vectors, parts.words]
    for block in blocks:
        digest.update(f"{block.shape} {block.dtype}".encode())
        for array in (
            [block.data, block.indices, block.indptr] if sparse.issparse(block) else [block]
        ):
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
