"""`tf.distributions`, and the few that programs take from `tf.contrib.distributions`."""
