"""Reverse-mode differentiation. Importing this package registers the gradients of lists."""

from plait._src.autodiff import list_gradients as list_gradients
