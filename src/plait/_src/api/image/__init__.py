"""`tf.image`, one file per job."""
