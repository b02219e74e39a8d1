"""Version 1's `tf.random.experimental`: shuffles from seeds, and earlier names."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.generators import (
        Generator as Generator,
        create_rng_state as create_rng_state,
        get_global_generator as get_global_generator,
        set_global_generator as set_global_generator,
    )
    from plait._src.api.random import Algorithm as Algorithm
    from plait._src.api.sampling import (
        fold_in as stateless_fold_in,
        index_shuffle as index_shuffle,
        split as stateless_split,
        stateless_shuffle as stateless_shuffle,
    )

export(globals())
