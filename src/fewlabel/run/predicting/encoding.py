"""New rows are predicted and then compared with the fitted ones, and one encoding serves both."""

from copy import copy
from typing import Any, override

from fewlabel.features.encoder import TableEncoder


def encoding_once(model: Any) -> Any:
    """A copy of a model, whose encoder does no work for the very frame that it was given last."""
    model, encoder = copy(model), _Keeping()
    encoder.__dict__.update(vars(model.encoder_))
    model.encoder_ = encoder
    return model


class _Keeping(TableEncoder):
    _frame: Any = None

    @override
    def _blocks(self, X: Any) -> list[Any]:
        if X is not self._frame:
            self._kept, self._frame = super()._blocks(X), X
        return self._kept
