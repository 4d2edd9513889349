"""The labeling page and its server."""
