"""The default: a weighted vote of many methods, with nothing to tune."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import joblib
import numpy as np
import polars as pl
from narwhals.dependencies import is_into_dataframe
from scipy import sparse
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import validate_data

from fewlabel.auto.constants import fitted
from fewlabel.auto.fitting import fit_vote
from fewlabel.auto.hints.named import Named, learn_named, summarize
from fewlabel.auto.hints.trust import learn_hints
from fewlabel.auto.judging.known import Known
from fewlabel.auto.labeler import Labeler
from fewlabel.auto.members.extra import extra_members
from fewlabel.base import SemiSupervisedClassifier
from fewlabel.defaults import IMAGE_MODEL, MULTILINGUAL_MODEL, TEXT_MODEL
from fewlabel.errors import NEEDS_LINKS, InputError
from fewlabel.features.encoder import Parts, TableEncoder
from fewlabel.features.encoders.languages import is_foreign
from fewlabel.features.inputs import read_parts
from fewlabel.graph.building import check_graph
from fewlabel.representation.core import Core, Kept
from fewlabel.representation.preparation import may_be_words
from fewlabel.targets.labels import Labels
from fewlabel.targets.listed import Names, listed_classes
from fewlabel.targets.shares import stated_shares


class NothingToMatch(InputError):
    """Classes are listed, but neither labels nor hints tell them apart."""


@dataclass
class Memory:
    """What a warm fit takes over: the encoded frame with its digest, and its representation.

    `is_new` says that the representation had to be learned afresh.
    """

    digest: str | None = None
    encoder: Any = None
    parts: Parts | None = None
    core: Core | Kept | None = None
    seed: int | None = None
    is_new: bool = False


class AutoClassifier(SemiSupervisedClassifier):
    """Label a table with a vote of about thirty methods, weighted by the few labels there are.

    The members follow neighbor graphs, clusters and Gaussian classes, or use the labels alone. One
    whose assumption is false for the table predicts held-out labels badly, and loses its say.

    Parameters
    ----------
    classes : list, dict or None
        The names of the classes, or a dict of names and their descriptions or lists of keywords.
        A listed class needs no label if X has a column of text or of guesses.
    class_names : list, dict or None
        If y holds codes, the name of each. `classes` and all results still go by the codes.
    class_shares : "auto", list or dict
        "auto" learns how common each class is from the labels and the unlabeled rows together. A
        list states every class's share, and a dict those of some or all, as in {"fraud": 0.03}.
    extra_members : list or None
        More classifiers for the vote: scikit-learn's or fewlabel's, alone or as (name, classifier).
        They get the table as numbers in its own units, with the gaps filled.
    warm_start : bool
        Keep all that no label changes, so that another `fit` on the same X is quick. The result is
        that of a fit from scratch.
    text_model, image_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.
    random_state : int or None

    Attributes
    ----------
    summary_ : Summary
        The estimated error, the members' weights, and the rows that deserve a second look.
    encoder_ : TableEncoder or None
        How the columns were read, if `fit` was given a frame.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from fewlabel.model_selection import hide_labels
    >>> X, truth = load_digits(return_X_y=True)
    >>> model = AutoClassifier(random_state=0).fit(X, hide_labels(truth, 50, random_state=0))
    >>> bool(np.mean(model.transduction_ == truth) > 0.9)
    True
    """

    encoder_: Any
    labeler_: Labeler | None
    named_: Named | None

    def __init__(
        self,
        *,
        classes: Any = None,
        class_names: Any = None,
        class_shares: Any = "auto",
        extra_members: Sequence[Any] | None = None,
        warm_start: bool = False,
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.classes = classes
        self.class_names = class_names
        self.class_shares = class_shares
        self.extra_members = extra_members
        self.warm_start = warm_start
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.unlabeled = unlabeled
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, graph: Any = None, sampled: Any = None) -> Self:
        """Learn from all rows of an array, a sparse matrix, or a pandas or polars frame.

        `graph` holds the weights of the user's own links between the rows. They help to label the
        fitted rows; new rows are predicted from their columns. With a graph, X may be None.

        `sampled` holds the positions of labeled rows that were drawn at random, such as those of
        an audit. They tell the classes' shares directly. With `classes`, y may be None.
        """
        if y is None and self.classes is not None and X is not None:
            y = np.full(np.shape(X)[0], np.nan)
        self.graph_only_ = X is None and graph is not None
        links = (
            None if graph is None else check_graph(graph, len(y) if X is None else np.shape(X)[0])
        )
        if links is not None and X is None:
            X = neighborhoods(links)
        return self._fit_and_label(X, y, links=links, sampled=sampled)

    def _listed(self) -> dict[Any, str]:
        return listed_classes(self.classes)

    def _read(self, X: Any, labels: Labels | None = None) -> Parts:
        if labels is None and self.graph_only_:
            raise InputError(NEEDS_LINKS)
        if labels is None or not is_into_dataframe(X):
            return read_parts(self, X, labels)
        reader = self._reader()
        if not self.warm_start:
            return read_parts(self, X, labels, reader)
        memory, labeled = self._memory(), labels.codes >= 0 if len(labels.labeled) else None
        digest = joblib.hash((_plain(X), reader.get_params()))
        if memory.digest != digest or not memory.encoder.fits_labels(X, labeled):
            memory.parts = read_parts(self, X, labels, reader)
            memory.digest, memory.encoder = digest, self.encoder_
        self.encoder_ = memory.encoder
        validate_data(self, X, skip_check_array=True)
        assert memory.parts
        return memory.parts

    def _reader(self) -> TableEncoder:
        """Listed names can be matched with the text only by an encoder of their language."""
        model, listed = self.text_model, self._listed()
        if model == TEXT_MODEL and listed:
            words = Names.of(np.array(list(listed), object), listed, self.class_names).in_words()
            model = MULTILINGUAL_MODEL if is_foreign(", ".join(words)) else model
        return TableEncoder(text_model=model, image_model=self.image_model, features=self.features)

    def _fit(self, X: Parts, labels: Labels, links: Any = None, sampled: Any = None) -> np.ndarray:
        known = Known(stated_shares(labels, self.class_shares), _counts_among(labels, sampled))
        listed, (voted,) = self._listed(), labels.counts.nonzero()
        names = Names.of(labels.classes, listed, self.class_names)
        hints = learn_hints(self.encoder_, X, labels, names, fitted())
        if not hints and len(voted) < 2:
            raise NothingToMatch(
                "Fewer than two classes have a label, and no column of text or of guesses matches "
                "the names. Label a row of each class, or describe the classes in the text's words."
            )
        self.labeler_ = self.named_ = summary = chances = None
        if not labels.counts.all():
            self.named_ = learn_named(hints, X, labels, known.stated)
            known = known.among(voted, self.named_.share)
        if len(voted) > 1:
            own = labels.only_labeled_classes()
            core = self.core_of(X, own)
            extras = extra_members(self.extra_members or [], core.table.seed)
            vote = fit_vote(core, own, links, extras, known, [hint.of(voted) for hint in hints])
            self.labeler_, summary, chances = vote.labeler, vote.summary, vote.probabilities
        if self.named_:
            chances = self.named_(X, chances)
            summary = summarize(summary, hints, labels, chances, self.named_.doubt(X))
        assert summary
        assert chances is not None
        self.summary_ = replace(
            summary,
            unlisted_classes=[c for c in labels.classes.tolist() if listed and c not in listed],
            unlabeled_classes=labels.classes[labels.counts == 0].tolist(),
        )
        return chances

    def core_of(self, parts: Parts, labels: Labels) -> Core:
        """The rows that the members learn from, with all that a warm model remembers of them."""
        memory = self._memory()
        if self.random_state is not None or memory.seed is None:
            memory.seed = int(check_random_state(self.random_state).randint(2**31))
        core = Core.of(parts, labels, may_be_words(self.encoder_), memory.seed, memory.core)
        memory.is_new |= not memory.core or memory.core.digest != core.digest
        memory.core = core
        return core

    def remember(self, memory: Memory) -> None:
        """Share a memory with other warm models."""
        self._remembered = memory

    def _memory(self) -> Memory:
        if not self.warm_start:
            return Memory()
        if not hasattr(self, "_remembered"):
            self.remember(Memory())
        return self._remembered

    def _predict_proba(self, X: Parts) -> np.ndarray:
        votes = self.labeler_(X) if self.labeler_ else None
        named = getattr(self, "named_", None)  # Models of earlier releases lack it.
        return named(X, votes) if named else cast(np.ndarray, votes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def neighborhoods(links: sparse.csr_array) -> sparse.csr_array:
    """Columns for rows that have none: rows then resemble each other if they share neighbors."""
    return sparse.csr_array(links + sparse.eye_array(links.shape[0]) > 0, dtype=float)


def _plain(frame: Any) -> Any:
    """polars pickles the same frame in many ways, but hashes its rows in one."""
    if not isinstance(frame, pl.DataFrame) or pl.Object in frame.dtypes:
        return frame
    return str(frame.schema), frame.hash_rows().to_numpy()


def _counts_among(labels: Labels, rows: Any) -> np.ndarray:
    rows = np.asarray([] if rows is None else rows)
    is_mask = rows.dtype == bool and rows.shape == labels.codes.shape
    in_range = (
        rows.ndim == 1
        and rows.dtype.kind in "iu"
        and np.all((rows >= 0) & (rows < len(labels.codes)))
    )
    if rows.size and not (is_mask or in_range):
        raise InputError("sampled must hold positions of rows of X, or be a mask of them.")
    return labels.take(rows if is_mask else np.unique(rows).astype(int)).counts
