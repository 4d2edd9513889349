"""The loss of one mini-batch: labeled rows, unlabeled rows and links, in one forward pass."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from fewlabel.errors import InputError
from fewlabel.graph.rows import RowGraph
from fewlabel.neural import terms, training
from fewlabel.numerics.matrix import Matrix, dense, sample_rows
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import Shares

_RAMP = 0.4
_EMBEDDING = 32


@dataclass(frozen=True)
class Terms:
    pseudo_labels: float
    entropy: float
    smoothness: float
    smooth: str
    noise: float


class Objective:
    """Rows stay in main memory, and only each batch goes to the network's device."""

    hidden: Tensor

    def __init__(
        self,
        network: nn.Module,
        X: Matrix,
        row_shape: tuple[int, ...],
        labels: Labels,
        links: RowGraph | None,
        weights: Terms,
        shares: Shares,
        batch_size: int,
        generator: torch.Generator,
    ) -> None:
        self.network, self.row_shape, self.labels, self.weights = (
            network,
            row_shape,
            labels,
            weights,
        )
        self.X, self.rng = X.astype("f4"), np.random.default_rng(generator.initial_seed())
        self.generator = generator
        self.parameters = [each for each in network.parameters() if each.requires_grad]
        if not self.parameters:
            raise InputError("The module has no parameters to train.")
        self.device = self.parameters[0].device
        self.noise = weights.noise * float(np.sqrt(dense(sample_rows(X, 500)).var(axis=0).mean()))
        self.shares = torch.tensor(shares.values, dtype=torch.float32, device=self.device)
        self.holding = min(shares.firmness, 5) / 1.5
        unlabeled_terms = weights.pseudo_labels or weights.entropy or weights.smoothness
        self.n_labeled = max(2, batch_size // 4)
        self.n_open = batch_size if unlabeled_terms and len(labels.unlabeled) else 0
        self.links = links
        if links:
            self.totals = np.r_[0, np.cumsum(links.weights.data)]
        self.head: nn.Module = nn.Identity()
        self._check_network()

    def __call__(self, done: float) -> Tensor:
        labels, weights = self.labels, self.weights
        labeled = labels.labeled[self.rng.integers(len(labels.labeled), size=self.n_labeled)]
        rows = [labeled]
        if self.n_open:
            rows.append(self.rng.integers(len(labels.codes), size=self.n_open))
            rows += [self._neighbors(rows[1])] if self.links else []
        logits = self._run(np.concatenate(rows), self.noise)
        first, *others = logits.split([len(each) for each in rows])
        loss = cross_entropy(first, torch.from_numpy(labels.codes[labeled]).to(self.device))
        if not others:
            return loss
        extra = self.holding * terms.shares_gap(others[0], self.shares)
        if weights.pseudo_labels:
            extra = extra + weights.pseudo_labels * terms.pseudo_labels(others[0])
        if weights.entropy:
            extra = extra + weights.entropy * terms.entropy(others[0])
        if self.links and weights.smooth == "output":
            extra = extra + weights.smoothness * terms.output_smoothness(*others)
        elif self.links:
            ends = self.head(self.hidden[self.n_labeled :].flatten(1)).chunk(2)
            extra = extra + weights.smoothness * terms.vector_smoothness(*ends)
        return loss + min(1, done / _RAMP) * extra

    def _neighbors(self, rows: np.ndarray) -> np.ndarray:
        """One for each row, as likely as its link is heavy. A row with no link gets itself."""
        assert self.links
        W, nodes = self.links.weights, self.links.nodes[rows]
        starts, ends = W.indptr[nodes], W.indptr[nodes + 1]
        drawn = np.searchsorted(
            self.totals, self.rng.uniform(self.totals[starts], self.totals[ends])
        )
        linked, rows = starts < ends, rows.copy()
        rows[linked] = self.links.rows[W.indices[np.clip(drawn - 1, starts, ends - 1)[linked]]]
        return rows

    def _run(self, rows: np.ndarray, noise: float) -> Tensor:
        batch = torch.from_numpy(dense(self.X[rows])).to(self.device)
        if noise:
            batch.add_(torch.empty_like(batch).normal_(generator=self.generator), alpha=noise)
        return self.network(batch.unflatten(1, self.row_shape))

    def _check_network(self) -> None:
        """Try two rows, and find the hidden layer if a term needs it."""
        needs_hidden = self.links and self.weights.smooth != "output"
        linears = [layer for layer in self.network.modules() if isinstance(layer, nn.Linear)]
        if needs_hidden and not linears:
            raise InputError(
                "The module has no linear layer to smooth before. Use smooth='output'."
            )
        if needs_hidden:
            linears[-1].register_forward_pre_hook(
                lambda _, inputs: setattr(self, "hidden", inputs[0])
            )
        try:
            shape = tuple(self._run(self.labels.labeled[:2], 0).shape)
        except RuntimeError as error:
            raise InputError(
                f"The module cannot take the rows of X. Check its input: {error}"
            ) from error
        if shape != (2, len(self.labels.classes)):
            raise InputError(
                f"The module gives the shape {shape} for 2 rows. "
                f"It must give a logit for each of the {len(self.labels.classes)} classes."
            )
        if needs_hidden and self.weights.smooth == "embedding":
            self.head = training.linear(self.hidden[0].numel(), _EMBEDDING, self.generator)
            self.parameters += self.head.parameters()
