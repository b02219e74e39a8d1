"""Version 1's losses, and those of `contrib`, in sessions: see `recorded_programs`."""

import numpy as np

from tests.api.session_programs import contrib, in_session, numbers, outcome

CHANCES = numbers(4, 3) * 0.4 + 0.5
CLASSES = np.array([2, 0, 1, 2])
ONE_HOT = np.eye(3, dtype=np.float32)[CLASSES]
BY_ROW = np.float32([1, 0, 2, 0.5])
BY_ELEMENT = [1.0, 0.0, 2, BY_ROW[:, None], BY_ROW[None, :3], ONE_HOT * 2]


def weighted(kind, labels, all_weights, **options):
    """A loss under each of `all_weights` and each reduction, and with nothing known of shapes."""

    @in_session
    def program(v1, session):
        x, function = v1.placeholder(v1.float32, [None, 3]), getattr(v1.losses, kind)
        is_reduced = kind != "mean_pairwise_squared_error"
        ways = [{"reduction": way} for way in v1.losses.Reduction.all()[:4] if is_reduced]
        losses = [function(labels, x, weights=weights, **options) for weights in all_weights]
        losses += [function(labels, x, weights=all_weights[-1], **way, **options) for way in ways]
        unknown = [v1.placeholder(dtype) for dtype in (labels.dtype, v1.float32, v1.float32)]
        losses.append(function(unknown[0], unknown[1], weights=unknown[2], **options))
        feed = {x: CHANCES, unknown[0]: labels, unknown[1]: CHANCES, unknown[2]: all_weights[-1]}
        gradient = v1.gradients(losses, x)
        name = losses[0].name if is_reduced else losses[0].name.split("/")[0]
        return name, str(len(v1.losses.get_losses())), session.run([losses, gradient], feed)

    return program


@in_session
def contrib_losses(v1, session):
    module, x = contrib(v1).losses, v1.constant(CHANCES)
    kinds = ["absolute_difference", "mean_squared_error", "log_loss", "mean_pairwise_squared_error"]
    kinds += ["sigmoid_cross_entropy", "softmax_cross_entropy"]
    losses = [module.hinge_loss(x, v1.constant(ONE_HOT))]
    for weights in (1.0, 0.0, BY_ROW):
        losses += [getattr(module, kind)(x, v1.constant(ONE_HOT), weights) for kind in kinds]
        losses.append(module.sparse_softmax_cross_entropy(x, CLASSES[:, None], weights))
        losses.append(module.cosine_distance(x, v1.constant(ONE_HOT), 1, weights))
    losses += [module.compute_weighted_loss(x, w) for w in (ONE_HOT, BY_ROW[:, None])]
    losses.append(module.softmax_cross_entropy(x, v1.constant(ONE_HOT), label_smoothing=0.2))
    total = module.get_total_loss()
    return str(len(module.get_losses())), session.run([losses, total, v1.gradients(total, x)])


@in_session
def metric_learning(v1, session):
    module, x = contrib(v1).losses.metric_learning, v1.constant(numbers(7, 3))
    labels, others = v1.constant([0, 1, 0, 2, 1, 0, 3]), v1.constant(numbers(7, 3, phase=1))
    losses = [
        module.contrastive_loss(labels % 2, x, others, 2.0),
        module.triplet_semihard_loss(labels, x),
        module.triplet_semihard_loss(labels % 2, x, 0.3),
        module.npairs_loss(labels, x, others, 0.1),
        module.lifted_struct_loss(labels, x, 0.5),
    ]
    return session.run([(loss, v1.gradients(loss, x)) for loss in losses])


@in_session
def loss_dtypes(v1, session):
    x = CHANCES.astype(np.float64)
    return session.run(
        [
            v1.losses.mean_squared_error(ONE_HOT.astype(np.int32), x),
            v1.losses.softmax_cross_entropy(ONE_HOT.astype(np.int32), x),
            v1.losses.sparse_softmax_cross_entropy(CLASSES, x, CLASSES),
            v1.losses.compute_weighted_loss(x, ONE_HOT > 0),
            v1.losses.mean_squared_error(x[:0], x[:0]),
            v1.losses.mean_squared_error(1.0, 3.0),
        ]
    )


@in_session
def loss_mistakes(v1, session):
    losses, x, unknown = v1.losses, v1.constant(CHANCES), v1.placeholder(v1.float32)
    late = losses.mean_squared_error(x, x, unknown)
    mistakes = [
        lambda: losses.mean_squared_error(None, x),
        lambda: losses.mean_squared_error(x[:, :1], x),
        lambda: losses.mean_squared_error(x, x, x[0]),
        lambda: losses.mean_squared_error(x, x, x[:2]),
        lambda: losses.mean_squared_error(x, x, reduction="mean"),
        lambda: losses.cosine_distance(x, x),
        lambda: losses.softmax_cross_entropy(CLASSES, x),
        lambda: losses.sparse_softmax_cross_entropy(ONE_HOT.astype(np.int32), x),
        lambda: session.run(late, {unknown: CHANCES[0]}),
        lambda: session.run(late, {unknown: CHANCES[:2]}),
        lambda: losses.get_total_loss(scope="absent"),
    ]
    return [outcome(mistake) for mistake in mistakes]


PROGRAMS = {
    **{
        kind: weighted(kind, ONE_HOT, BY_ELEMENT)
        for kind in ("absolute_difference", "mean_squared_error", "hinge_loss", "log_loss")
    },
    "huber": weighted("huber_loss", ONE_HOT, BY_ELEMENT, delta=0.4),
    "sigmoid": weighted("sigmoid_cross_entropy", ONE_HOT, BY_ELEMENT, label_smoothing=0.1),
    "cosine": weighted("cosine_distance", ONE_HOT, [1.0, BY_ROW[:, None]], axis=1),
    "softmax": weighted("softmax_cross_entropy", ONE_HOT, [1.0, BY_ROW], label_smoothing=0.1),
    "sparse": weighted("sparse_softmax_cross_entropy", CLASSES, [1.0, BY_ROW[:, None], BY_ROW]),
    "sparse_column": weighted("sparse_softmax_cross_entropy", CLASSES[:, None], [BY_ROW[:, None]]),
    "pairwise": weighted("mean_pairwise_squared_error", ONE_HOT, [1.0, 0.0, BY_ROW[:, None]]),
    "contrib_losses": contrib_losses,
    "metric_learning": metric_learning,
    "loss_dtypes": loss_dtypes,
    "loss_mistakes": loss_mistakes,
}
