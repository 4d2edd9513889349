"""Transductive bounds on the risk of a majority vote, on plain arrays of margins."""

from fewlabel.bounds.gibbs import gibbs_risk, gibbs_risk_bound
from fewlabel.bounds.vote import (
    best_threshold,
    conditional_risk_bound,
    joint_risk_bound,
    risk_bound,
)

__all__ = [
    "best_threshold",
    "conditional_risk_bound",
    "gibbs_risk",
    "gibbs_risk_bound",
    "joint_risk_bound",
    "risk_bound",
]
