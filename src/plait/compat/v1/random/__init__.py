"""Version 1's `tf.random`: random numbers."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.candidates import (
        all_candidate_sampler as all_candidate_sampler,
        fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler,
        learned_unigram_candidate_sampler as learned_unigram_candidate_sampler,
        log_uniform_candidate_sampler as log_uniform_candidate_sampler,
        uniform_candidate_sampler as uniform_candidate_sampler,
    )
    from plait._src.api.generators import (
        Generator as Generator,
        create_rng_state as create_rng_state,
        get_global_generator as get_global_generator,
        set_global_generator as set_global_generator,
    )
    from plait._src.api.random import (
        Algorithm as Algorithm,
        normal as normal,
        stateless_normal as stateless_normal,
        stateless_truncated_normal as stateless_truncated_normal,
        stateless_uniform as stateless_uniform,
        uniform as uniform,
    )
    from plait._src.api.sampling import (
        categorical as categorical,
        fold_in as fold_in,
        gamma as gamma,
        multinomial as multinomial,
        random_poisson as poisson,
        shuffle as shuffle,
        split as split,
        stateless_binomial as stateless_binomial,
        stateless_categorical as stateless_categorical,
        stateless_gamma as stateless_gamma,
        stateless_parameterized_truncated_normal as stateless_parameterized_truncated_normal,
        stateless_poisson as stateless_poisson,
    )
    from plait._src.api.v1.former_names import stateless_multinomial as stateless_multinomial
    from plait._src.api.v1.random import (
        get_seed as get_seed,
        set_random_seed as set_random_seed,
        truncated_normal as truncated_normal,
    )
    from plait.compat.v1.random import experimental as experimental

export(globals())
