"""`tf.data`. `dataset` describes a pipeline; the modules of streams run it on arrays."""
