"""Decision stumps and trees, as plain arrays and compiled loops."""
