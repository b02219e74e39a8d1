"""The names that NumPy, SciPy and Python had in the day of TensorFlow 1, which `--v1` restores."""
