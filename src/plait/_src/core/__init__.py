"""Tensors, graphs, the op registry and the one way to apply an op."""
