"""The guarantee: a person checks a random sample of frozen predictions."""

from fewlabel.audit.procedure import Audit, Certificate, Plan
from fewlabel.audit.sampling import error_bound

__all__ = ["Audit", "Certificate", "Plan", "error_bound"]
