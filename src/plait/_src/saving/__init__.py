"""Checkpoints, MetaGraphs and SavedModels, from and to graphs and objects."""
