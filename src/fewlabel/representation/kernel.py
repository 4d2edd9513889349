"""Features whose dot products give the RBF kernel, so that a linear model can bend."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from fewlabel.errors import check_number
from fewlabel.numerics.matrix import Matrix, sample_rows, squared_distances
from fewlabel.numerics.threads import batches, in_threads


@dataclass(frozen=True)
class KernelFeatures:
    """The Nyström map of exp(−gamma · distance²). It is exact on the landmark rows."""

    landmarks: Matrix
    gamma: float
    whitening: np.ndarray

    def __call__(self, X: Matrix) -> np.ndarray:
        return self._times(X, self.whitening, np.float32 if X.shape[0] > 20_000 else np.float64)

    def scores(self, X: Matrix, coefficients: np.ndarray) -> np.ndarray:
        """The features times `coefficients`, without ever holding the features."""
        return self._times(X, self.whitening @ coefficients, np.float64)

    def _times(self, X: Matrix, right: np.ndarray, dtype: type) -> np.ndarray:
        product: np.ndarray = np.empty((X.shape[0], right.shape[1]), dtype)

        def fill(rows: slice) -> None:
            product[rows] = np.exp(-self.gamma * squared_distances(X[rows], self.landmarks)) @ right

        in_threads(fill, batches(X.shape[0], 1000))
        return product


def learn_kernel_features(
    X: Matrix, gamma: float | None, n_landmarks: int, rng: np.random.Generator
) -> KernelFeatures:
    """With no gamma, the width is the typical distance within which a twentieth of the rows lie."""
    check_number("n_landmarks", n_landmarks, 1, whole=True)
    check_number("gamma", 1 if gamma is None else gamma, strict=True)
    if gamma is None:
        sample = sample_rows(X, 500)
        distances = squared_distances(sample, sample)
        apart = distances[distances > 1e-9 * distances.max()]
        gamma = 1 / float(np.quantile(apart, 0.05)) if len(apart) else 1.0
    landmarks = X[np.sort(rng.permutation(X.shape[0])[:n_landmarks])]
    kernel = np.exp(-gamma * squared_distances(landmarks, landmarks))
    values, vectors = linalg.eigh(kernel, driver="evd")
    kept = values > 1e-9 * values[-1]
    return KernelFeatures(landmarks, gamma, vectors[:, kept] / np.sqrt(values[kept]))
