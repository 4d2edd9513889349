"""The one training loop, and what it needs around it: a device, a seed, and plain weights."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from threading import RLock

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from fewlabel.errors import InputError, check_number
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.threads import batches

logger = logging.getLogger(__name__)

_EPOCHS, _LEAST_STEPS, _MOST_STEPS = 50, 300, 3000
_REPORTS = 10
_GLOBAL_STATE = RLock()


def linear(n_inputs: int, n_outputs: int, generator: torch.Generator) -> nn.Linear:
    """A layer that starts as torch's own do, but draws nothing from the global generator."""
    layer = nn.utils.skip_init(nn.Linear, n_inputs, n_outputs, device=generator.device)
    for values in layer.parameters():
        nn.init.uniform_(values, -(n_inputs**-0.5), n_inputs**-0.5, generator=generator)
    return layer


def perceptron(widths: Sequence[int], generator: torch.Generator) -> nn.Sequential:
    """Linear layers, with a ReLU between each two."""
    for width in widths:
        check_number("Each hidden width", width, 1, whole=True)
    layers = [part for a, b in pairwise(widths) for part in (linear(a, b, generator), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def components(X: Matrix) -> int | None:
    """A wide sparse table goes into a perceptron as this many principal components."""
    return 100 if sparse.issparse(X) else None


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The device {name!r} is not available. Use 'auto' or 'cpu'.") from error


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Make a user's module repeatable, and leave torch's global state as it was.

    Layers such as dropout draw from that state, so only one thread at a time is let in.
    """
    cudnn, on_gpu = torch.backends.cudnn, device.type == "cuda"
    with _GLOBAL_STATE, torch.random.fork_rng([device] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            with torch.cuda.device(device):  # Only the current GPU is seeded.
                torch.cuda.manual_seed(seed)
        # cudnn.flags would reset the precision too, and fails once that is set for convolutions.
        before = cudnn.deterministic, cudnn.benchmark
        cudnn.deterministic, cudnn.benchmark = True, False
        try:
            yield
        finally:
            cudnn.deterministic, cudnn.benchmark = before


def count_steps(steps: int | None, n_rows: int, batch_size: int) -> int:
    check_number("batch_size", batch_size, 2, whole=True)
    if steps is None:
        return int(np.clip(_EPOCHS * n_rows // batch_size, _LEAST_STEPS, _MOST_STEPS))
    check_number("steps", steps, 1, whole=True)
    return steps


def train(
    parameters: Iterable[nn.Parameter], loss: Callable[[float], Tensor], steps: int, rate: float
) -> list[float]:
    """Minimize `loss`, which draws a batch and is told how much of the training is done.

    Gives the mean loss of each tenth of the steps.
    """
    check_number("learning_rate", rate, strict=True)
    optimizer, curve = torch.optim.AdamW(parameters, rate, fused=True), []
    for part in batches(steps, -(-steps // _REPORTS)):
        total: Tensor | float = 0.0
        for step in range(part.start, part.stop):
            optimizer.param_groups[0]["lr"] = rate * min(1, 3 * (1 - step / steps))
            value = loss(step / steps)
            optimizer.zero_grad()
            value.backward()
            optimizer.step()
            total += value.detach()
            if step == 0:
                start = float(total)
        curve.append(float(total) / (part.stop - part.start))
        if not curve[-1] < 1000 * (start + 1):
            raise InputError(
                f"Training diverged: the loss went from {start:.3g} to {curve[-1]:.3g}. "
                "Lower learning_rate, and look for huge values in X."
            )
        logger.info("Training: step %d of %d, loss %.3f", part.stop, steps, curve[-1])
    return curve


def plain_weights(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: values.cpu().numpy() for name, values in network.state_dict().items()}


def with_weights(network: nn.Module, weights: dict[str, np.ndarray]) -> nn.Module:
    try:
        network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    except RuntimeError as error:
        raise InputError(f"The module is not like the one that was fitted. {error}") from error
    return network


def run_perceptron(weights: dict[str, np.ndarray], X: np.ndarray) -> np.ndarray:
    """In double precision, so that a row's result does not depend on the rows passed with it."""
    arrays = [values.astype(float) for values in weights.values()]

    def run(rows: np.ndarray) -> np.ndarray:
        for layer in range(0, len(arrays), 2):
            rows = (np.maximum(rows, 0) if layer else rows) @ arrays[layer].T + arrays[layer + 1]
        return rows

    return np.vstack([run(X[part]) for part in batches(len(X), 5000)])
