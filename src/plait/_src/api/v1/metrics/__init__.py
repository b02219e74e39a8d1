"""Version 1's `tf.metrics`. Each gives its value, and an op that takes in one more batch."""
