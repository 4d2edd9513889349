"""Scales, views, mixtures and graphs of a table. They use no label, and so can be kept."""
