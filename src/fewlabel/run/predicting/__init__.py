"""The parts of `predict`: what is done to each piece, and the run folder that it leaves."""
