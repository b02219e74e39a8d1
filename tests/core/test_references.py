import plait as tf


def test_a_dictionary_with_references_for_keys_is_a_structure():
    a, b = tf.Variable(1.0), tf.Variable(2.0)
    doubled = tf.nest.map_structure(lambda x: 2 * x, {a.ref(): 1, b.ref(): 2})
    assert doubled == {a.ref(): 2, b.ref(): 4}
