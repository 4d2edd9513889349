"""The classes' probabilities of many rows, kept small: each row's likeliest few, and the rest."""

from dataclasses import dataclass

import numpy as np

KEPT = 3


@dataclass(frozen=True)
class Chances:
    """`codes` and `values` have a row for each row, and start with its predicted class.

    What is left of a row's probability is shared evenly by the other classes of `n_classes`.
    """

    codes: np.ndarray
    values: np.ndarray
    n_classes: int

    @classmethod
    def of(cls, probabilities: np.ndarray) -> Chances:
        left, n_classes = probabilities.astype(np.float32), probabilities.shape[1]
        rows, codes, values = np.arange(len(left)), [probabilities.argmax(axis=1)], []
        while True:
            values.append(left[rows, codes[-1]])
            if len(codes) >= min(KEPT, n_classes):
                return cls(np.column_stack(codes), np.column_stack(values), n_classes)
            left[rows, codes[-1]] = -1
            codes.append(left.argmax(axis=1))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray) -> Chances:
        return Chances(self.codes[rows], self.values[rows], self.n_classes)

    @property
    def predicted(self) -> np.ndarray:
        return self.codes[:, 0]

    def with_error(self, error: float) -> Chances:
        """With every row's doubt scaled, so that the mean doubt is `error`."""
        doubts = np.maximum(1 - self.values[:, 0], 1e-6)
        factors = np.minimum(error / doubts.mean(), (1 - 1 / self.n_classes) / doubts)
        values = self.values * factors[:, None]
        values[:, 0] = 1 - doubts * factors
        return Chances(self.codes, values, self.n_classes)

    def dense(self) -> np.ndarray:
        probabilities = np.repeat(self._rest()[:, None], self.n_classes, axis=1)
        np.put_along_axis(probabilities, self.codes, self.values, axis=1)
        return probabilities

    def of_class(self, code: int) -> np.ndarray:
        own = self.codes == code
        return np.where(own.any(axis=1), (own * self.values).sum(axis=1), self._rest())

    def totals(self) -> np.ndarray:
        """Each class's probability, summed over all rows."""
        rest = self._rest()
        places = zip(self.codes.T, self.values.T, strict=True)
        more = [np.bincount(codes, values - rest, self.n_classes) for codes, values in places]
        return rest.sum() + np.sum(more, axis=0)

    def predicted_totals(self) -> np.ndarray:
        """The same, over only the rows that are predicted as that class."""
        return np.bincount(self.predicted, self.values[:, 0], self.n_classes)

    def _rest(self) -> np.ndarray:
        others = max(1, self.n_classes - self.codes.shape[1])
        return np.maximum(1 - sum(self.values.T, np.zeros(len(self))), 0) / others
