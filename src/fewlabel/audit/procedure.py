"""One audit, from the draw to the certificate."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fewlabel.audit.sampling import Sample
from fewlabel.errors import InputError, check_number
from fewlabel.targets.labels import as_vector, is_missing, plain_values

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Plan:
    """What an audit can prove, known before any row is checked.

    Attributes
    ----------
    best_bound : float
        The error bound if no checked row is wrong.
    errors_allowed : int
        With at most this many wrong, the error bound is within `max_error`. −1 if the rows are too
        few. Every prediction is then accepted, unless the errors lie among the most confident.
    least_rows : int
        The fewest checked rows that can prove the tolerance, if none of them is wrong.
    """

    rows: int
    population: int
    max_error: float
    confidence: float
    best_bound: float
    errors_allowed: int
    least_rows: int

    @classmethod
    def of(
        cls, population: int, rows: int, max_error: float, confidence: float = CONFIDENCE
    ) -> Self:
        check_number("rows", rows, 1, whole=True)
        check_number("max_error", max_error, 0, 1, strict=True)
        check_number("confidence", confidence, 0, 1, strict=True)
        sample, risk = Sample(population, min(rows, population)), 1 - confidence
        best, allowed = sample.most_wrong(0, risk), sample.errors_allowed(max_error, risk)
        least = _rows_to_prove(population, max_error, risk, 0)
        return cls(
            sample.checked, population, max_error, confidence, best / population, allowed, least
        )

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        if self.errors_allowed < 0:
            raise InputError(
                f"{self.rows:,} rows can prove no less than {self.best_bound:.1%} wrong. A "
                f"tolerance of {100 * self.max_error:g}% needs at least {self.least_rows:,} rows, "
                f"and about {self.rows_needed(self.max_error / 2):,} if half that share is wrong."
            )
        return rng.choice(self.population, self.rows, replace=False)

    def rows_needed(self, error: float) -> int | None:
        """The rows that prove the tolerance if this share of them is wrong; None if none do."""
        if error >= self.max_error:
            return None
        return _rows_to_prove(self.population, self.max_error, 1 - self.confidence, error)


@dataclass(frozen=True)
class Certificate:
    """Two claims about the frozen predictions. Each holds at `confidence` by itself.

    Attributes
    ----------
    error_bound : float
        At most this share of all predictions is wrong.
    accepted : boolean array
        At most `max_error` of these predictions are wrong.
    errors : int
        The checked rows that were wrong, with the `unanswered` ones among them.
    """

    error_bound: float
    accepted: np.ndarray
    max_error: float
    confidence: float
    checked: int
    errors: int
    unanswered: int

    @property
    def accepted_rows(self) -> int:
        return int(self.accepted.sum())


class Audit:
    """Freeze predictions, and draw the rows that a person must label without seeing them.

    Draw once. Keeping the best of several draws, or changing the predictions, voids the guarantee.

    Parameters
    ----------
    labels, confidences : array of shape (n_rows,)
        The predictions, without the rows whose labels were given. The confidences need not be
        calibrated: they only order the rows.
    rows : int
        How many to check. Too few to prove `max_error` is an error that says how many are needed.
    max_error : float
        The share of wrong labels that is tolerable among the accepted rows.
    confidence : float
    random_state : int or None
        For simulations only. A real audit leaves it None, and draws from the system's entropy.

    Attributes
    ----------
    rows : array of int
        The positions to check, in random order.
    order : array of int
        All positions from the most confident to the least, with ties broken at random.
    plan : Plan

    Examples
    --------
    >>> truth = np.arange(5000) % 3
    >>> audit = Audit(truth, np.ones(5000))
    >>> certificate = audit.certify(truth[audit.rows])
    >>> certificate.error_bound, certificate.accepted_rows
    (0.0096, 5000)
    """

    def __init__(
        self,
        labels: Any,
        confidences: Any,
        rows: int = 300,
        max_error: float = 0.1,
        *,
        confidence: float = CONFIDENCE,
        random_state: int | None = None,
    ) -> None:
        self.labels, confidences = as_vector(labels).copy(), np.asarray(confidences, float)
        if confidences.shape != self.labels.shape or not len(confidences):
            raise InputError("Pass one confidence for each predicted label, and at least one.")
        if np.isnan(confidences).any() or is_missing(self.labels).any():
            raise InputError("A label or a confidence is missing. Leave those rows out.")
        self.plan = Plan.of(len(confidences), rows, max_error, confidence)
        rng = np.random.default_rng(random_state)
        self.order, self.rows = by_confidence(confidences, rng), self.plan.draw(rng)

    def certify(self, answers: Any, max_error: float | None = None) -> Certificate:
        """`answers` holds the person's label for each of `rows`. A missing one counts as wrong.

        A `max_error` other than the audit's own gets a more cautious bound that holds for any.
        """
        answers, predicted = as_vector(answers), self.labels[self.rows]
        if len(answers) != len(self.rows):
            raise InputError(
                f"There are {len(answers):,} answers for {len(self.rows):,} drawn rows. "
                "Pass one for each, in the order of `rows`, with None where there is none."
            )
        answered, wrong = ~is_missing(answers), np.ones(len(answers), bool)
        given, predicted = plain_values(answers[answered]), plain_values(predicted[answered])
        if len(given) and (given.dtype.kind in "biuf") != (predicted.dtype.kind in "biuf"):
            raise InputError("The answers and the labels mix numbers and text. Write them alike.")
        wrong[answered] = given != predicted
        max_error = self.plan.max_error if max_error is None else max_error
        as_drawn, blank = max_error == self.plan.max_error, int(np.sum(~answered))
        return certificate(self.plan, self.order, self.rows[wrong], blank, max_error, as_drawn)


def by_confidence(confidences: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shuffled = rng.permutation(len(confidences))
    return shuffled[np.argsort(-confidences[shuffled], kind="stable")]


def certificate(
    plan: Plan,
    order: np.ndarray,
    wrong: np.ndarray,
    unanswered: int,
    max_error: float,
    as_drawn: bool,
) -> Certificate:
    """From the positions of the checked rows that were `wrong` or unanswered.

    `as_drawn` says that the tolerance and the order are those that were fixed before the draw.
    """
    check_number("max_error", max_error, 0, 1, strict=True)
    sample, risk = Sample(plan.population, plan.rows), 1 - plan.confidence
    accept = sample.accepted if as_drawn else sample.accepted_afterwards
    accepted = np.zeros(plan.population, bool)
    accepted[order[: accept(np.flatnonzero(np.isin(order, wrong)), max_error, risk)]] = True
    bound = sample.most_wrong(len(wrong), risk) / plan.population
    return Certificate(
        bound, accepted, max_error, plan.confidence, plan.rows, len(wrong), unanswered
    )


def _rows_to_prove(population: int, max_error: float, risk: float, error: float) -> int:
    def proves(rows: int) -> bool:
        most = Sample(population, rows).most_wrong(int(np.ceil(error * rows)), risk)
        return most <= max_error * population + 1e-9

    return min(population, bisect_left(range(population + 1), True, key=proves))
