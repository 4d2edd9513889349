"""Plain data about a run, put into words and rendered as a page."""
