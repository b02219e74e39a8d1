"""plait's private implementation. Nothing here is covered by the compatibility promise."""
