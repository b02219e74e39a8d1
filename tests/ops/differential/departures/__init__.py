"""The differences from TensorFlow that are meant.

Each is a narrow test of a `Difference`, whose docstring is the sentence that users are told.
"""

from tests.ops.differential.departures import arrays, elementwise, general, model_files, others

DEPARTURES = [
    *general.DEPARTURES,
    *elementwise.DEPARTURES,
    *arrays.DEPARTURES,
    *others.DEPARTURES,
    *model_files.DEPARTURES,
]
