"""Version 1's input pipelines: producers, batches, readers, datasets and iterators."""
