import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from fewlabel.numerics.inverse import Inverse, precision_for


@pytest.mark.parametrize("size", [1, 128, 200, 700])
@pytest.mark.parametrize("distinct", [5, 700])
def test_it_equals_a_dense_inverse_even_with_repeated_rows(size, distinct):
    rng = np.random.default_rng(0)
    X, B = rng.normal(size=(distinct, 3))[np.arange(size) % distinct], rng.normal(size=(size, 4))
    K = np.exp(-(cdist(X, X) ** 2) / 6) + 1 + 0.03 * np.eye(size)
    ours, exact = Inverse.of(K.astype(precision_for(size))), np.linalg.inv(K)
    tolerance = 1e-8 if size <= 200 else 0.01
    assert_allclose(ours.diagonal(), np.diag(exact), rtol=tolerance)
    assert np.linalg.norm(ours @ B - exact @ B) < tolerance * np.linalg.norm(exact @ B)


def test_a_matrix_that_rounding_left_indefinite_still_gets_a_finite_positive_inverse():
    diagonal = Inverse.of(np.diag(np.r_[np.ones(299), -1e-4]).astype("f4")).diagonal()
    assert_allclose(diagonal, 1)
