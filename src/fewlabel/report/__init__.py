"""Plain data about a run, rendered as a page."""
