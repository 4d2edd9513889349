"""The loss of one mini-batch: labeled rows, unlabeled rows and links, in one forward pass."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, nll_loss

from fewlabel.errors import InputError
from fewlabel.graph.rows import RowGraph
from fewlabel.neural import terms, training
from fewlabel.neural.drawing import Batches, Noise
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
        self.network, self.row_shape, self.generator = network, row_shape, generator
        self.X, self.labels, self.weights = X.astype("f4"), labels, weights
        self.parameters = [each for each in network.parameters() if each.requires_grad]
        if not self.parameters:
            raise InputError("The module has no parameters to train.")
        self.device = self.parameters[0].device
        self.shares = torch.tensor(shares.values, dtype=torch.float32, device=self.device)
        self.holding = min(shares.firmness, 5) / 1.5
        unlabeled_terms = weights.pseudo_labels or weights.entropy or weights.smoothness
        n_open = batch_size if unlabeled_terms and len(labels.unlabeled) else 0
        rng = np.random.default_rng(generator.initial_seed())
        self.batches = Batches(labels, max(2, batch_size // 4), n_open, links, rng)
        spread = weights.noise * float(np.sqrt(dense(sample_rows(X, 500)).var(axis=0).mean()))
        cells = sum(self.batches.sizes) * X.shape[1]
        self.noise = Noise(spread, cells, self.device, rng) if spread else None
        self.head: nn.Module = nn.Identity()
        self._check_network()

    def __call__(self, done: float) -> Tensor:
        rows, weights, sizes = next(self.batches), self.weights, self.batches.sizes
        logits = self._run(rows, self.noise)
        codes = torch.from_numpy(self.labels.codes[rows[: sizes[0]]]).to(self.device)
        if len(sizes) == 1:
            return cross_entropy(logits, codes)
        all_logs = logits.T.log_softmax(dim=0)
        labeled, logs, *_ = all_logs.split(sizes, dim=1)
        _, chances, *linked = all_logs.exp().split(sizes, dim=1)
        parts = [(self.holding, terms.shares_gap(chances, self.shares))]
        if weights.pseudo_labels:
            parts.append((weights.pseudo_labels, terms.pseudo_labels(logs, chances)))
        if weights.entropy:
            parts.append((weights.entropy, terms.entropy(logs, chances)))
        if linked and weights.smooth == "output":
            parts.append((weights.smoothness, terms.output_smoothness(chances, *linked)))
        elif linked:
            ends = self.head(self.hidden[sizes[0] :].flatten(1)).chunk(2)
            parts.append((weights.smoothness, terms.vector_smoothness(*ends)))
        loss = nll_loss(labeled.T, codes)
        for weight, term in parts:
            loss = loss.add(term, alpha=min(1, done / _RAMP) * weight)
        return loss

    def _run(self, rows: np.ndarray, noise: Noise | None = None) -> Tensor:
        batch = torch.from_numpy(dense(self.X[rows])).to(self.device)
        return self.network(
            (noise.added_to(batch) if noise else batch).unflatten(1, self.row_shape)
        )

    def _check_network(self) -> None:
        """Try two rows, and find the hidden layer if a term needs it."""
        needs_hidden = self.batches.links and self.weights.smooth != "output"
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
            shape = tuple(self._run(self.labels.labeled[:2]).shape)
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
