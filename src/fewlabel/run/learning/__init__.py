"""The parts of the steps that fit a model: what it is given, and what is taken from it."""
