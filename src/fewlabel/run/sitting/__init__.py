"""A sitting: the whole loop, one row at a time, while the model refits in the background."""
