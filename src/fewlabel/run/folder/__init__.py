"""The run folder: its record, its frozen predictions, and how it changes all at once."""
