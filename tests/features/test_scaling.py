import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize, scale

from fewlabel.numerics.matrix import distinct_rows
from fewlabel.numerics.projection import learn_projection
from fewlabel.representation.scaling import learn_scaling

X = np.random.default_rng(0).normal(size=(300, 40)) * np.linspace(1, 3, 40)


def test_columns_in_different_units_are_standardized():
    assert_allclose(learn_scaling(X[:, :9])(X[:, :9]), scale(X[:, :9]))
    assert_allclose(learn_scaling(X, True)(X), scale(X))


def test_many_columns_in_one_unit_keep_their_proportions():
    assert np.ptp(learn_scaling(X)(X).std(axis=0) / X.std(axis=0)) < 1e-12
    mixed = np.column_stack([X * 1000, X[:, 0]])
    assert learn_scaling(mixed)(mixed)[:, -1].std() > 0.5


def test_word_counts_stay_sparse_and_get_unit_length():
    counts = sparse.random_array((50, 2000), density=0.01, rng=0, format="csr")
    assert_allclose(learn_scaling(counts)(counts).toarray(), normalize(counts).toarray())


def test_projection_equals_pca():
    assert_allclose(abs(learn_projection(X, 5)(X)), abs(PCA(5).fit_transform(X)), atol=1e-8)


def test_distinct_rows():
    picks = np.random.default_rng(0).integers(0, 300, 1000)
    first, positions = distinct_rows(X[picks])
    assert len(first) == len(set(picks))
    assert (picks[first][positions] == picks).all()
