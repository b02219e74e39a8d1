"""Pictures of graphs: a graph gives an outline, that a scene, and that DOT source."""
