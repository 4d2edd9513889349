"""The default classifier: its members, their weights, and its error estimate."""

from fewlabel.auto.classifier import AutoClassifier
from fewlabel.auto.summary import Summary, SuspectLabel

__all__ = ["AutoClassifier", "Summary", "SuspectLabel"]
