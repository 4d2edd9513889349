"""Whatever an estimator is given, as a matrix of numbers."""

from typing import Any

import numpy as np
from narwhals.dependencies import is_into_dataframe, is_into_series
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import validate_data

from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import InputError
from fewlabel.features.encoder import Parts, TableEncoder
from fewlabel.numerics.matrix import Matrix
from fewlabel.targets.labels import Labels

_MODELS = {"text_model": TEXT_MODEL, "image_model": IMAGE_MODEL}


def reading_as(wrapper: Any, estimator: Any) -> Any:
    """A copy of `estimator` with the models and `features` that its wrapper was given."""
    copy, takes = clone(estimator), estimator.get_params(deep=False)
    for name, default in _MODELS.items():
        if getattr(wrapper, name) != default and name in takes:
            copy.set_params(**{name: getattr(wrapper, name)})
    if wrapper.features is not None and "features" not in takes:
        raise InputError(f"{estimator!r} takes no features=. Select the columns of X yourself.")
    return copy if wrapper.features is None else copy.set_params(features=wrapper.features)


def read_matrix(estimator: Any, X: Any, labels: Labels | None, reader: Any = None) -> Matrix:
    """Check X against the estimator's tags. A frame is encoded, by `estimator.encoder_`.

    That is fitted with the models and `features` of `reader`, or else of the estimator.
    """
    if encoder := _encoder(estimator, X, labels, reader or estimator):
        return _checked(estimator, encoder.matrix(X))
    return _read_array(estimator, X, labels)


def read_parts(estimator: Any, X: Any, labels: Labels | None, reader: Any = None) -> Parts:
    """The same, with each kind of feature by itself."""
    if encoder := _encoder(estimator, X, labels, reader or estimator):
        return encoder.parts(X)
    X = _read_array(estimator, X, labels)
    return Parts(X, np.empty((X.shape[0], 0)), sparse.csr_array((X.shape[0], 0)))


def _encoder(estimator: Any, X: Any, labels: Labels | None, reader: Any) -> TableEncoder | None:
    if labels is not None:
        estimator.encoder_ = None
        if is_into_dataframe(X):
            encoder = TableEncoder(
                **{name: getattr(reader, name) for name in (*_MODELS, "features")}
            )
            labeled = labels.codes >= 0 if len(labels.labeled) else None
            estimator.encoder_ = encoder.fit(X, labeled=labeled)
            validate_data(estimator, X, skip_check_array=True)
    return estimator.encoder_


def _read_array(estimator: Any, X: Any, labels: Labels | None) -> Matrix:
    if hasattr(X, "collect"):
        raise InputError("X is a lazy frame. Pass X.collect().")
    if (isinstance(X, list) and X and isinstance(X[0], str)) or is_into_series(X):
        raise InputError("X is one column. Pass a data frame, such as DataFrame({'text': X}).")
    X = validate_data(
        estimator,
        X,
        reset=labels is not None,
        accept_sparse="csr",
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
    )
    return _checked(estimator, X)


def _checked(estimator: Any, X: Matrix) -> Matrix:
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    _check_values(estimator, X.data if sparse.issparse(X) else X)
    return X


def _check_values(estimator: Any, values: np.ndarray) -> None:
    name, tags = type(estimator).__name__, get_tags(estimator).input_tags
    if not np.isfinite(values).all():
        if np.isinf(values).any():
            raise InputError("X contains infinity. Replace it with NaN or a finite number.")
        if not tags.allow_nan:
            raise InputError(
                f"X contains NaN, which {name} cannot take. Fill the gaps first (for example "
                "with SimpleImputer), or pass a data frame, whose gaps are filled for you."
            )
    if tags.positive_only and values.size and values.min() < 0:
        raise InputError(
            f"Negative values in data passed to {name}, which models counts. "
            "Pass counts or frequencies, or choose a method for real numbers."
        )
