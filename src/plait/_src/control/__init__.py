"""Ops that own subgraphs."""
