"""The process-wide differences between TensorFlow 1 and 2. The defaults are version 2's."""

eager_execution = True
"""Whether an op outside every graph runs at once, or joins the global default graph."""

dimension_objects = False
"""Whether a `TensorShape` yields `Dimension` objects, or ints and `None`."""

tensor_equality = True
"""Whether `==` compares elements, or identities."""

resource_variables = True
"""Whether version 1's variables are handles, or `VariableV2` references."""

object_arrays = False
"""Whether NumPy may keep a list's graph tensors as objects, as it did in version 1's day."""

flat_xlogy = False
"""Whether the slope of `xlogy` in x is 0 where x is 0, or the logarithm there too."""

check_numerics = False
"""Whether each op's results must be finite. This one is the same in both versions."""

numpy_behavior = False
"""Whether tensors have NumPy's methods and subscripts. Neither version starts with them."""

numpy_promotion = False
"""Whether operators on tensors of different dtypes promote them as NumPy does."""

prefer_float32 = False
"""Whether NumPy's promotion takes a Python float for a float32."""

class_modules: dict[str, str] = {}
"""The module that a class is to name as its own, once plait is imported as `tensorflow`."""
