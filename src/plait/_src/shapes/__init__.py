"""Sizes as polynomials over symbols, and what can be proved about them."""
