"""Gaussian classes, fitted to labeled and unlabeled rows."""

from collections.abc import Sequence
from typing import Any

from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import check_choice, check_number
from fewlabel.methods.common.tabular import ScaledInput
from fewlabel.methods.generative import GenerativeClassifier
from fewlabel.numerics.gaussians import COVARIANCE_TYPES, GaussianFamily
from fewlabel.numerics.matrix import Matrix, sample_rows
from fewlabel.representation.scaling import is_wide_sparse

_MOST_COLUMNS = 500
_COMPONENTS = 50


class GaussianEMClassifier(ScaledInput, GenerativeClassifier):
    """Each class is a Gaussian, and EM lets the unlabeled rows move it.

    The fit starts from the labeled rows. It then gives each unlabeled row a probability of each
    class (E), and estimates means and covariances from all rows (M), in turn. A table with over
    500 columns is first reduced to 50 principal components.

    Parameters
    ----------
    covariance_type : {"tied", "spherical", "diagonal", "full"}
        One covariance for all classes, or one for each in the named form.
    shrinkage : float or None
        Each covariance is pulled toward a sphere as if by this many rows. None is the number of
        columns, which keeps a fit with fewer labels than columns sound. With 0 and no unlabeled
        rows, "tied" is linear discriminant analysis.
    unlabeled_weight, class_shares, n_init, tol, max_iter
        See `GenerativeClassifier`.
    scale : "auto" or bool
        As for `GraphClassifier`.
    text_model, image_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.
    random_state : int or None
    """

    def __init__(
        self,
        covariance_type: str = "tied",
        *,
        shrinkage: float | None = None,
        unlabeled_weight: float = 1.0,
        class_shares: Any = "auto",
        scale: bool | str = "auto",
        n_init: int = 1,
        tol: float = 1e-4,
        max_iter: int = 500,
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.covariance_type = covariance_type
        self.shrinkage = shrinkage
        self.unlabeled_weight = unlabeled_weight
        self.class_shares = class_shares
        self.scale = scale
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _components(self, X: Matrix) -> int | None:
        return _COMPONENTS if is_wide_sparse(X) or X.shape[1] > _MOST_COLUMNS else None

    def _family(self, X: Matrix) -> GaussianFamily:
        check_choice("covariance_type", self.covariance_type, COVARIANCE_TYPES)
        shrinkage = X.shape[1] if self.shrinkage is None else self.shrinkage
        check_number("shrinkage", shrinkage)
        variance = sample_rows(X, 20_000).var(axis=0).mean() or 1.0
        return GaussianFamily(self.covariance_type, shrinkage, variance, X.shape[1])
