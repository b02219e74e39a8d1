"""Data-parallel training on MPI, with Horovod's API."""
