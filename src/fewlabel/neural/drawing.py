"""What each step of the training draws at random. Drawing for many steps at once is far quicker."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from fewlabel.graph.rows import RowGraph
from fewlabel.targets.labels import Labels

_STEPS_AHEAD = 50
_SPARE_NOISE = 250_000


class Batches:
    """The rows of each step: labeled ones, any rows, and a neighbor of each of those.

    `sizes` counts the rows of the parts that there are.
    """

    def __init__(
        self,
        labels: Labels,
        n_labeled: int,
        n_open: int,
        links: RowGraph | None,
        rng: np.random.Generator,
    ) -> None:
        self.labels, self.links, self.rng = labels, links, rng
        self.sizes = [size for size in (n_labeled, n_open, n_open if links else 0) if size]
        self._totals = np.r_[0, np.cumsum(links.weights.data if links else [])]
        self._drawn: Iterator[np.ndarray] = iter([])

    def __next__(self) -> np.ndarray:
        if (rows := next(self._drawn, None)) is not None:
            return rows
        parts = [self.rng.choice(self.labels.labeled, (_STEPS_AHEAD, self.sizes[0]))]
        if len(self.sizes) > 1:
            parts.append(self.rng.choice(len(self.labels.codes), (_STEPS_AHEAD, self.sizes[1])))
            parts += [self._neighbors(self.links, parts[1])] if self.links else []
        self._drawn = iter(np.hstack(parts))
        return next(self._drawn)

    def _neighbors(self, links: RowGraph, rows: np.ndarray) -> np.ndarray:
        """One for each row, as likely as its link is heavy. A row with no link gets itself."""
        W, nodes, totals = links.weights, links.nodes[rows], self._totals
        starts, ends = W.indptr[nodes], W.indptr[nodes + 1]
        drawn = np.searchsorted(totals, self.rng.uniform(totals[starts], totals[ends]))
        linked, rows = starts < ends, rows.copy()
        rows[linked] = links.rows[W.indices[np.clip(drawn - 1, starts, ends - 1)[linked]]]
        return rows


class Noise:
    """Gaussian noise for batches of so many `cells`, cut at a random place from one long draw."""

    def __init__(
        self, spread: float, cells: int, device: torch.device, rng: np.random.Generator
    ) -> None:
        values = spread * rng.standard_normal(cells + _SPARE_NOISE, np.float32)
        self.values, self.rng = torch.from_numpy(values).to(device), rng

    def added_to(self, batch: Tensor) -> Tensor:
        start = int(self.rng.integers(_SPARE_NOISE))
        return batch.add_(self.values[start : start + batch.numel()].view_as(batch))
