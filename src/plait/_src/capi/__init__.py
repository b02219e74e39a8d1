"""The C API: the headers and source of libtensorflow, and the Python that it forwards to."""
