"""From a graph as it was built to the graph that a plan runs."""
