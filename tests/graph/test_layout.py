import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

from fewlabel.graph.layout import lay_out


def test_groups_stand_further_apart_than_on_the_principal_axes():
    X, truth = load_digits(return_X_y=True)
    flat = silhouette_score(PCA(2, random_state=0).fit_transform(X), truth)
    assert silhouette_score(lay_out(X), truth) > flat + 0.3


@pytest.mark.parametrize("points", [np.zeros((5, 3)), np.arange(3.0)[:, None], np.ones((1, 2))])
def test_few_or_equal_rows_get_a_place(points):
    places = lay_out(points)
    assert places.shape == (len(points), 2)
    assert np.isfinite(places).all()
