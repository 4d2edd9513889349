"""Threads, matrices, k-means, EM, linear fits and trees, each written once."""
