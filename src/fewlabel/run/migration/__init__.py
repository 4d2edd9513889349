"""Run folders of earlier formats, brought to the present one. Only `opening` knows of this."""

from fewlabel.run.migration.record_1 import upgrade
from fewlabel.run.migration.rows_1 import migrate, tie_late_sheets

__all__ = ["migrate", "tie_late_sheets", "upgrade"]
