"""Fold: blocks, which describe one example, and the loom, which batches what they record."""
