"""Gradients of graphs and of taped computations."""
