"""Version 1's metrics, and those of `contrib`, over two batches: see `recorded_programs`."""

import numpy as np

from tests.api.session_programs import contrib, in_session, outcome

_random = np.random.RandomState(5)
# Each has two batches of eight rows.
DATA = {
    "truths": _random.rand(2, 8) > 0.5,
    "guesses": _random.randint(0, 2, (2, 8)),
    "chances": _random.rand(2, 8).astype(np.float32),
    "column": _random.rand(2, 8, 1).astype(np.float32),
    "classes": _random.randint(0, 4, (2, 8)),
    "choices": _random.randint(0, 4, (2, 8)).astype(np.int32),
    "scores": _random.rand(2, 8, 5).astype(np.float32),
    "targets": _random.rand(2, 8, 5).astype(np.float32),
    "sets": _random.randint(-1, 7, (2, 8, 3)),
    "best": _random.randint(0, 5, (2, 8, 2)),
    "weights": _random.randint(0, 4, (2, 8)).astype(np.float32) / 2,
}
DATA["chances"][0, :3] = 0, 1, 0.5
THRESHOLDS = [0.0, 0.5, 0.7]
TAKE_NO_SCALAR = "mean_iou", "mean_per_class_accuracy", "cohen_kappa"
OUTCOMES = ["true_positives", "true_negatives", "false_positives", "false_negatives"]


def streamed(path, *arguments, rows=None, has_weights=True, **options):
    """A metric with and without weights. An argument that is a key of `DATA` is fed."""

    @in_session
    def program(v1, session):
        module, _, kind = path.rpartition(".")
        function = getattr(contrib(v1).metrics if module else v1.metrics, kind)
        fed = {
            key: v1.placeholder(batches.dtype, [rows, *batches.shape[2:]])
            for key, batches in DATA.items()
        }
        places = v1.where(fed["sets"] % 3 > 0)
        shape = v1.shape(fed["sets"], out_type=v1.int64)
        tensors = {"sparse": v1.SparseTensor(places, v1.gather_nd(fed["sets"], places), shape)}
        tensors.update(fed)
        given = [tensors[x] if isinstance(x, str) else x for x in arguments]
        metrics = [function(*given, **options)]
        if has_weights:
            weights = [fed["weights"]] + [0.5] * (not kind.endswith(TAKE_NO_SCALAR))
            metrics += [function(*given, weights=each, **options) for each in weights]
        if not (module and kind.endswith("s_at_thresholds")):
            with v1.variable_scope("evaluation"):
                keys = {"metrics_collections": ["values"], "updates_collections": ["updates"]}
                metrics.append(function(*given, name="named", **keys, **options))
        values, updates = ([metric[part] for metric in metrics] for part in range(2))
        session.run(v1.local_variables_initializer())
        seen = [session.run(values)]
        for batch in range(2):
            feed = {tensor: DATA[key][batch] for key, tensor in fed.items()}
            updated = session.run(updates, feed)
            seen += [[] if kind == "streaming_curve_points" else updated, session.run(values)]
        keys = "values", "updates", v1.GraphKeys.METRIC_VARIABLES, v1.GraphKeys.GLOBAL_VARIABLES
        return (
            [variable.name for variable in v1.local_variables()],
            [str(len(v1.get_collection(key))) for key in keys],
            seen,
            [] if kind == "streaming_concat" else session.run(v1.local_variables()),
        )

    return program


@in_session
def unknown_ranks(v1, session):
    labels, scores, weights = map(v1.placeholder, (v1.int64, v1.float32, v1.float32))
    best = v1.argmax(scores, -1)
    updates = [
        v1.metrics.accuracy(labels, best, weights)[1],
        v1.metrics.recall_at_k(labels, scores, 2, weights=weights)[1],
        v1.metrics.auc(labels, scores[:, 0], weights)[1],
    ]
    session.run(v1.local_variables_initializer())
    feed = {scores: DATA["scores"][0], weights: DATA["weights"][0]}
    return [
        session.run(updates, {**feed, labels: DATA["classes"][0].reshape(shape)})
        for shape in ([8], [8, 1])
    ]


@in_session
def plain_values(v1, session):
    metrics = contrib(v1).metrics
    named = {
        "words": v1.metrics.accuracy(v1.constant(["a", "b"]), v1.constant(["a", "c"])),
        "loss": v1.metrics.mean(2.5),
        "maps": v1.metrics.mean_iou(v1.constant(DATA["classes"]), v1.constant(DATA["choices"]), 5),
    }
    values, updates = metrics.aggregate_metric_map(named)
    session.run(v1.local_variables_initializer())
    session.run(updates)
    classes, guesses = v1.constant(DATA["classes"][0]), v1.constant(DATA["guesses"][0])
    return session.run(
        [
            values,
            metrics.aggregate_metrics(named["loss"], named["words"])[0],
            metrics.accuracy(guesses, classes),
            metrics.accuracy(guesses, classes, v1.constant(DATA["weights"][0])),
            metrics.confusion_matrix(classes, guesses),
        ]
    )


@in_session
def mistakes(v1, session):
    metrics, x = v1.metrics, v1.constant([0.25, 0.5, 1.0])
    fed, classes = v1.placeholder(v1.float32, [None]), v1.placeholder(v1.int64, [None])
    area, overlap = metrics.auc(fed > 0, fed), metrics.mean_iou(classes, classes, 2)
    converting = metrics.auc(v1.sign(fed), fed)
    each = metrics.mean_per_class_accuracy(classes, classes, 2)
    actions = [
        lambda: session.run(area[0]),
        lambda: session.run(v1.local_variables_initializer()),
        lambda: session.run(area[1], {fed: [0.5, 1.5]}),
        lambda: session.run(converting[1], {fed: [0.5, 1.5]}),
        lambda: session.run(overlap[1], {classes: [0, 2]}),
        lambda: session.run(each[1], {classes: [0, 2]}),
        lambda: metrics.accuracy(x, x[:2]),
        lambda: metrics.mean(x, x[:2]),
        lambda: metrics.mean_tensor(fed),
        lambda: metrics.auc(x > 0, x, curve="other"),
        lambda: metrics.auc(x > 0, x, summation_method="other"),
        lambda: metrics.sensitivity_at_specificity(x > 0, x, 1.5),
        lambda: metrics.average_precision_at_k([[0]], x[None], 0),
        lambda: contrib(v1).metrics.accuracy(x, x),
        lambda: contrib(v1).metrics.aggregate_metrics(),
        lambda: contrib(v1).metrics.streaming_concat(x, 1),
        lambda: contrib(v1).metrics.cohen_kappa(classes, classes, 1),
    ]
    return [outcome(action) for action in actions]


PROGRAMS = {
    "mean": streamed("mean", "column"),
    "mean_tensor": streamed("mean_tensor", "scores", rows=8),
    "accuracy": streamed("accuracy", "classes", "choices"),
    "absolute": streamed("mean_absolute_error", "scores", "targets"),
    "squared": streamed("mean_squared_error", "chances", "column"),
    "root": streamed("root_mean_squared_error", "chances", "column"),
    "relative": streamed("mean_relative_error", "chances", "column", "weights"),
    "cosine": streamed("mean_cosine_distance", "scores", "targets", 1),
    "below": streamed("percentage_below", "chances", 0.5),
    "iou": streamed("mean_iou", "classes", "choices", 5),
    "per_class": streamed("mean_per_class_accuracy", "classes", "choices", 5),
    **{kind: streamed(kind, "truths", "guesses") for kind in [*OUTCOMES, "precision", "recall"]},
    **{
        f"{kind}_at_thresholds": streamed(f"{kind}_at_thresholds", "truths", "chances", THRESHOLDS)
        for kind in [*OUTCOMES, "precision", "recall"]
    },
    "auc": streamed("auc", "guesses", "column"),
    "auc_given": streamed("auc", "truths", "chances", thresholds=[0.6, 0.2]),
    **{
        method: streamed(
            "auc", "truths", "chances", num_thresholds=9, curve="PR", summation_method=method
        )
        for method in ("trapezoidal", "careful_interpolation", "minoring", "majoring")
    },
    **{
        kind: streamed(kind, "truths", "chances", 0.62, num_thresholds=12)
        for kind in ("sensitivity_at_specificity", "specificity_at_sensitivity")
    },
    **{
        f"{kind}_{labels}": streamed(kind, labels, "scores", 2)
        for kind in ("precision_at_k", "recall_at_k", "average_precision_at_k")
        for labels in ("classes", "sets", "sparse")
    },
    "one_class": streamed("sparse_precision_at_k", "sets", "scores", 3, class_id=2),
    "precision_at_top_k": streamed("precision_at_top_k", "sets", "best"),
    "recall_at_top_k": streamed("recall_at_top_k", "sparse", "best", k=2, class_id=1),
    **{
        path: streamed(f"contrib.{path}", *arguments)
        for paths, *arguments in [
            ("count streaming_mean", "chances"),
            ("streaming_percentage_less", "chances", 0.5),
            ("streaming_accuracy", "choices", "classes"),
            ("streaming_mean_iou", "choices", "classes", 4),
            ("streaming_precision streaming_recall streaming_false_negatives", "guesses", "truths"),
            ("streaming_false_positive_rate streaming_false_negative_rate", "guesses", "truths"),
            ("streaming_auc", "chances", "truths"),
            ("f1_score streaming_curve_points", "truths", "chances"),
            ("recall_at_precision precision_at_recall", "truths", "chances", 0.62),
            ("streaming_recall_at_thresholds", "chances", "truths", THRESHOLDS),
            ("streaming_true_negatives_at_thresholds", "chances", "truths", THRESHOLDS),
            ("streaming_false_positive_rate_at_thresholds", "chances", "truths", THRESHOLDS),
            ("streaming_false_negative_rate_at_thresholds", "chances", "truths", THRESHOLDS),
            ("streaming_mean_relative_error", "column", "chances", "weights"),
            ("streaming_mean_cosine_distance", "scores", "targets", 1),
            ("streaming_covariance streaming_pearson_correlation", "chances", "column"),
            ("streaming_recall_at_k streaming_sparse_recall_at_k", "scores", "classes", 2),
            ("streaming_sparse_average_precision_at_k", "scores", "sets", 2),
            ("streaming_sparse_precision_at_top_k", "best", "sets"),
            ("streaming_sparse_average_precision_at_top_k", "best", "sets"),
            ("sparse_recall_at_top_k", "sets", "best"),
            ("cohen_kappa", "classes", "choices", 4),
        ]
        for path in paths.split()
    },
    "strict": streamed("contrib.recall_at_precision", "truths", "chances", 0.62, strict_mode=True),
    "concat": streamed("contrib.streaming_concat", "scores", max_size=11, has_weights=False),
    "concat_columns": streamed("contrib.streaming_concat", "sets", -1, rows=8, has_weights=False),
    "unknown_ranks": unknown_ranks,
    "plain_values": plain_values,
    "mistakes": mistakes,
}
