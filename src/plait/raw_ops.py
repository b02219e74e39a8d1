"""`tf.raw_ops`: a function for each op, taking its inputs and attributes as keywords."""

from plait._src.api.raw_ops import op_names as __dir__, raw_op as _raw_op

# Type checkers take no notice of a `__getattr__` that is imported.
__getattr__ = _raw_op
