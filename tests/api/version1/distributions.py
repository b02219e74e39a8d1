"""Each distribution's densities, statistics, divergences and samples."""

import numpy as np

from tests.api.version1.outcomes import collector

PROGRAMS, program = collector()

LOGITS = [[0.5, -1.0, 2.0], [0.0, 0.3, -0.2]]
PAIR = [0.7, 2.5]
CASES = {
    "Normal": ({"loc": [0.5, -1.0], "scale": 2.0}, [[-30.0], [0.3]]),
    "Laplace": ({"loc": 0.5, "scale": PAIR}, [[-3.0], [0.8]]),
    "StudentT": ({"df": [5.0, 9.0], "loc": PAIR, "scale": PAIR}, [-3.0, 0.8]),
    "Uniform": ({"low": 0.5, "high": PAIR}, [[0.6], [1.0]]),
    "Gamma": ({"concentration": PAIR, "rate": 2.0}, [[0.6], [1.0]]),
    "Exponential": ({"rate": PAIR}, [[0.6], [1.0]]),
    "Beta": ({"concentration1": PAIR, "concentration0": [2.0, 3.0]}, [0.6, 0.1]),
    "Dirichlet": ({"concentration": [[1.5, 4.0], [2.0, 3.0]]}, [0.4, 0.6]),
    "Bernoulli": ({"probs": [0.2, 0.6]}, [[0], [1]]),
    "Categorical": ({"logits": LOGITS}, [2, 1]),
    "Multinomial": ({"total_count": 4.0, "logits": LOGITS}, [1.0, 0.0, 3.0]),
    "DirichletMultinomial": ({"total_count": 4.0, "concentration": PAIR}, [1.0, 3.0]),
    "OneHotCategorical": ({"logits": LOGITS}, [[0, 1, 0], [1, 0, 0]]),
    "RelaxedOneHotCategorical": ({"temperature": 0.5, "logits": LOGITS}, [[0.2, 0.7, 0.1]] * 2),
    "RelaxedBernoulli": ({"temperature": 0.5, "logits": PAIR}, [0.2, 0.7]),
    "Logistic": ({"loc": 0.5, "scale": PAIR}, [[-3.0], [0.8]]),
    "Poisson": ({"rate": PAIR}, [[0.0], [3.0]]),
    "MultivariateNormalDiag": (
        {"loc": LOGITS, "scale_diag": [[1.0, 2.0, 0.5]] * 2},
        [0.1, 0.2, 0.3],
    ),
    "MultivariateNormalTriL": (
        {"loc": [PAIR, PAIR[::-1]], "scale_tril": [[[1.0, 9.0], [0.5, 2.0]]] * 2},
        PAIR,
    ),
    "MultivariateNormalFullCovariance": (
        {"loc": PAIR, "covariance_matrix": [[1.0, 0.5], [0.5, 2.0]]},
        [0.1, 0.2],
    ),
}
AT_VALUES = ("log_prob", "prob", "cdf", "log_cdf", "survival_function")
STATISTICS = ("mean", "variance", "stddev", "mode", "entropy", "covariance")


def whole(tf, name):
    family = tf.contrib.distributions
    parameters, value = CASES[name]
    made = getattr(family, name)(**parameters)
    other = type(made)(**{key: np.float32(x) * np.float32(1.25) for key, x in parameters.items()})
    yield made.batch_shape, made.event_shape, made.batch_shape_tensor(), made.dtype
    yield (
        made.reparameterization_type == family.FULLY_REPARAMETERIZED,
        made.sample([4, 1]).shape,
    )
    yield [lambda method=method: getattr(made, method)(value) for method in AT_VALUES]
    yield [getattr(made, method) for method in STATISTICS]
    yield lambda: family.kl_divergence(made, other)


@program
def samples_have_the_right_moments(tf):
    family = tf.contrib.distributions
    for name, (parameters, _) in CASES.items():
        if name != "Categorical" and not name.startswith("Relaxed"):
            made = getattr(family, name)(**parameters)
            mean = made.probs if name == "OneHotCategorical" else made.mean()
            scaled = (tf.to_float(made.sample(2000, seed=1)) - mean) / made.stddev()
            shift, spread = tf.nn.moments(scaled, [0])
            yield name, tf.reduce_all((abs(shift) < 0.15) & (abs(spread - 1) < 0.35))


@program
def a_policy(tf):
    x = tf.placeholder(tf.float32, [None, 3])
    scale = tf.Variable([1.0, 2.0, 3.0])
    policy = tf.distributions.Normal(x, scale)
    action = tf.squeeze(policy.sample(1), 0)
    yield action.shape, policy.log_prob(action).shape, policy.quantile(0.9).shape
    choice = tf.distributions.Categorical(probs=tf.nn.softmax(x))
    yield choice.sample().shape, choice.entropy().shape, choice.log_prob([0, 1]).shape
    loss = policy.prob(1.0) + policy.cross_entropy(tf.distributions.Normal(0.0, 1.0))
    scale.initializer.run()
    yield tf.get_default_session().run(tf.gradients(loss, [x, scale]), {x: LOGITS})
    yield policy.copy(loc=1.0).batch_shape
    yield tf.gradients(tf.distributions.Normal(scale, 1.0).sample(2), scale)


@program
def combinations(tf):
    family = tf.contrib.distributions
    diagonal = family.MultivariateNormalDiag(PAIR, PAIR)
    full = family.MultivariateNormalTriL(scale_tril=[[1.0, 9.0], [0.5, 2.0]])
    yield diagonal.scale.to_dense(), full.scale.to_dense(), family.kl_divergence(diagonal, full)
    parts = family.Independent(family.Normal(LOGITS, 2.0), 1)
    yield parts.event_shape, parts.log_prob(1.0), parts.entropy(), parts.sample(3).shape
    yield family.kl_divergence(parts, family.Independent(family.Normal(0.0, [1.0] * 3), 1))
    chances = family.Categorical(logits=LOGITS)
    normals = [family.Normal([1.0, float(i)], 0.5 + i) for i in range(3)]
    for mixed in (
        family.Mixture(chances, normals),
        family.MixtureSameFamily(chances, family.Normal(LOGITS, 2.0)),
        family.MixtureSameFamily(
            chances, family.MultivariateNormalDiag([[PAIR, [0.0, 1.0], PAIR]] * 2)
        ),
    ):
        yield mixed.batch_shape, mixed.event_shape, mixed.log_prob([0.5, 1.0]), mixed.mean()
        drawn = mixed.sample(4000, seed=1)
        yield drawn.shape, tf.reduce_all(abs(tf.reduce_mean(drawn, 0) - mixed.mean()) < 0.2)
        yield mixed.stddev()


@program
def scales(tf):
    family, x = tf.contrib.distributions, tf.reshape(tf.range(20.0) / 4, [2, 10])
    for shape in ([2, 10], [None, 10], [None, None], None):
        for upper in (False, True):
            yield family.fill_triangular(tf.placeholder_with_default(x, shape), upper)
    lower = family.matrix_diag_transform(family.fill_triangular(x), tf.nn.softplus)
    yield lower, tf.gradients(lower**2, x)[0], family.matrix_diag_transform(lower)
    yield family.fill_triangular(tf.placeholder_with_default(x, [None, 10])).shape
    yield lambda: family.fill_triangular([1.0, 2.0])
    positive = tf.constant([1e-20, 0.5, 100.0])
    yield family.softplus_inverse(positive)
    yield tf.gradients(family.softplus_inverse(positive), positive)[0]


@program
def refusals(tf):
    family = tf.contrib.distributions
    yield lambda: family.Normal(0.0, -1.0, validate_args=True).mean()
    yield lambda: family.Normal(tf.zeros([2]), tf.ones([3])).mean()
    yield lambda: family.Normal(tf.zeros([], tf.float64), tf.ones([])).mean()
    yield lambda: family.Categorical(), lambda: family.Bernoulli(0.0, 0.5)
    yield lambda: family.Gamma(0.5, 1.0, allow_nan_stats=False).mode()
    yield lambda: family.kl_divergence(family.Normal(0.0, 1.0), family.Gamma(1.0, 1.0))


for name in CASES:
    program(lambda tf, name=name: whole(tf, name), name)
