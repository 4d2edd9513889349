"""Cells as people type them and tools export them, read as numbers, dates and vectors."""
