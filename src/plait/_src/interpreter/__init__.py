"""Running a graph on the NumPy kernels."""
