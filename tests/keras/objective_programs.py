"""Each of Keras's losses, metrics and optimizers."""

import numpy as np

from tests.api.recorded_programs import unwrapped
from tests.keras.models import compiled, digest, floats, integers, logs_of

LOGITS, WEIGHTS = floats(6, 4) * 3, abs(floats(6, seed=1))
CLASSES = integers(4, 6, seed=2)
ONE_HOT = np.eye(4, dtype=np.float32)[CLASSES]
PROGRAMS = {}

LOSSES = {
    "sigmoid": """BinaryCrossentropy BinaryFocalCrossentropy Dice Tversky Poisson
        MeanSquaredLogarithmicError""",
    "softmax": """CategoricalCrossentropy CategoricalFocalCrossentropy KLDivergence
        CategoricalGeneralizedCrossEntropy SparseCategoricalCrossentropy
        SparseCategoricalFocalCrossentropy""",
    "linear": """CategoricalHinge Circle CosineSimilarity Hinge Huber LogCosh MeanAbsoluteError
        MeanAbsolutePercentageError MeanSquaredError SquaredHinge""",
}
METRICS = """Accuracy AUC BinaryAccuracy BinaryCrossentropy BinaryIoU CategoricalAccuracy
    CategoricalCrossentropy CategoricalHinge ConcordanceCorrelation CosineSimilarity F1Score
    FalseNegatives FalsePositives FBetaScore Hinge KLDivergence LogCoshError MeanAbsoluteError
    MeanAbsolutePercentageError MeanSquaredError MeanSquaredLogarithmicError PearsonCorrelation
    Poisson Precision R2Score Recall RootMeanSquaredError SparseCategoricalAccuracy
    SparseCategoricalCrossentropy SquaredHinge TrueNegatives TruePositives"""
METRICS_WITH_OPTIONS = [
    ("AUC", {"curve": "PR", "num_thresholds": 9}),
    ("AUC", {"multi_label": True, "num_labels": 4, "from_logits": True}),
    ("AUC", {"thresholds": [0.1, 0.7], "summation_method": "minoring"}),
    ("Precision", {"top_k": 2, "class_id": 1}),
    ("Recall", {"thresholds": [0.2, 0.6]}),
    ("F1Score", {"average": "weighted", "threshold": 0.3}),
    ("PrecisionAtRecall", {"recall": 0.5}),
    ("RecallAtPrecision", {"precision": 0.2}),
    ("SensitivityAtSpecificity", {"specificity": 0.5}),
    ("SpecificityAtSensitivity", {"sensitivity": 0.5}),
    ("TopKCategoricalAccuracy", {"k": 2}),
    ("SparseTopKCategoricalAccuracy", {"k": 2}),
    ("IoU", {"num_classes": 4, "target_class_ids": [0, 1], "sparse_y_pred": False}),
    ("MeanIoU", {"num_classes": 4, "sparse_y_pred": False, "ignore_class": 3}),
    ("OneHotIoU", {"num_classes": 4, "target_class_ids": [0, 1]}),
    ("OneHotMeanIoU", {"num_classes": 4}),
]
OPTIMIZERS = """Adadelta Adafactor Adagrad Adam Adamax AdamW Ftrl Lamb Lion Muon Nadam RMSprop
    ScheduleFreeAdamW SGD"""


def program(function):
    PROGRAMS[function.__name__] = function
    return function


def truth_for(name):
    wants_classes = name.startswith(("Sparse", "Circle", "IoU", "MeanIoU", "CategoricalGen"))
    return CLASSES if wants_classes else ONE_HOT


def open_batch(tf, *arrays):
    return [tf.TensorSpec([None, *array.shape[1:]], array.dtype) for array in arrays]


def loss_and_gradient(tf, wrap, loss, activation, truth, logits=LOGITS):
    def measure(truth, logits, weights):
        with tf.GradientTape() as tape:
            tape.watch(logits)
            value = loss(truth, activation(logits), weights)
        return value, tape.gradient(value, logits)

    arrays = truth, logits, WEIGHTS
    return wrap(measure, input_signature=open_batch(tf, *arrays))(*map(tf.constant, arrays))


@program
def losses(tf, wrap):
    results = []
    for activation, names in LOSSES.items():
        function = tf.keras.activations.get(activation)
        for name in names.split():
            loss = getattr(tf.losses, name)()
            results += [name, loss_and_gradient(tf, wrap, loss, function, truth_for(name))]
    return results


@program
def losses_with_options(tf, wrap):
    losses, same = tf.losses, tf.identity
    labels, frames = integers(3, 6, 2) + 1, floats(6, 5, 4)
    cases = [
        (losses.BinaryCrossentropy(True, 0.1, reduction=None), same, ONE_HOT),
        (losses.CategoricalCrossentropy(True, 0.1, reduction="sum"), same, ONE_HOT),
        (losses.SparseCategoricalCrossentropy(True, ignore_class=1), same, CLASSES),
        (losses.CTC(), same, labels, frames),
    ]
    return [loss_and_gradient(tf, wrap, *case) for case in cases]


@program
def logits_are_found_in_graphs(tf, wrap):
    """Keras looks behind the op that made probabilities. Else it clips them, and caps the loss."""
    cases = [
        (tf.losses.BinaryCrossentropy(), tf.sigmoid, ONE_HOT),
        (tf.losses.CategoricalCrossentropy(), tf.nn.softmax, ONE_HOT),
        (tf.losses.SparseCategoricalCrossentropy(), tf.nn.softmax, CLASSES),
    ]
    found = [loss_and_gradient(tf, tf.function, *case, LOGITS * 20) for case in cases]
    steps = integers(4, 6, 6), floats(6, 6, 4) * 60
    return found, loss_and_gradient(tf, tf.function, *cases[2][:2], *steps)


@program
def metrics(tf, wrap):
    results, chances = [], tf.nn.softmax(LOGITS)
    for name, options in [*((name, {}) for name in METRICS.split()), *METRICS_WITH_OPTIONS]:
        metric, arrays = getattr(tf.metrics, name)(**options), (truth_for(name), chances.numpy())

        def update(truth, chances, metric=metric):
            metric.update_state(truth, chances)
            return metric.result()

        step = wrap(update, input_signature=open_batch(tf, *arrays))
        results += [name, step(*arrays), step(*[array[:3] for array in arrays])]
        metric.reset_state()
        results.append(metric(*arrays))
    return results


def descent(make):
    """Five steps on an embedding, whose gradient is sparse, and a dense layer."""

    def descend(tf, wrap):
        layers = tf.keras.layers
        words = layers.Input([3], dtype="int32")
        model = tf.keras.Sequential([words, layers.Embedding(7, 4), layers.Dense(2)])
        compiled(model, wrap, make(tf.keras.optimizers))
        history = model.fit(integers(5, 10, 3), floats(10, 3, 2), 2, shuffle=False, verbose=0)
        state = [*model.get_weights(), model.optimizer.learning_rate, model.optimizer.iterations]
        return logs_of(history), digest(state)

    # Repeated rows give other results in graphs than eagerly, in TensorFlow too.
    return lambda tf, wrap: [descend(tf, each) for each in (unwrapped, tf.function)]


def optimizer(kind, **options):
    made = descent(lambda optimizers: getattr(optimizers, kind)(0.05, **options))
    PROGRAMS["-".join([kind, *options])] = made


for kind in OPTIMIZERS.split():
    optimizer(kind)
optimizer("SGD", momentum=0.9, nesterov=True, clipnorm=0.1)
optimizer("SGD", use_ema=True, ema_momentum=0.5, ema_overwrite_frequency=2, clipvalue=0.05)
optimizer("Adam", amsgrad=True, global_clipnorm=0.1, weight_decay=0.1)
optimizer("Adam", gradient_accumulation_steps=2)
optimizer("RMSprop", centered=True, momentum=0.5)
PROGRAMS["scheduled"] = descent(lambda o: o.SGD(o.schedules.CosineDecay(0.1, 4, 0.1, "c", 0.3, 2)))
PROGRAMS["scaled"] = descent(lambda o: o.LossScaleOptimizer(o.Adam(0.05), 4.0, 2))


@program
def schedules(tf, wrap):
    kinds = tf.keras.optimizers.schedules
    rates = [
        kinds.CosineDecayRestarts(0.1, 2),
        kinds.ExponentialDecay(0.1, 2, 0.5, staircase=True),
        kinds.InverseTimeDecay(0.1, 2, 0.5),
        kinds.PiecewiseConstantDecay([1, 4], [0.3, 0.2, 0.1]),
        kinds.PolynomialDecay(0.1, 3, power=2.0, cycle=True),
    ]
    at = wrap(lambda step: [rate(step) for rate in rates])
    return [at(tf.constant(step, tf.int64)) for step in (0, 3, 7)]
