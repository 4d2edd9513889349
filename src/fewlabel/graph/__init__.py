"""Graphs over the rows of a table: neighbors, weights, the Laplacian and its solvers."""

from fewlabel.graph.building import epsilon_graph, knn_graph
from fewlabel.graph.spectral import laplacian, smoothness, spectrum

__all__ = ["epsilon_graph", "knn_graph", "laplacian", "smoothness", "spectrum"]
