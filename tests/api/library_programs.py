"""What version 1's libraries take from Keras 2 and from deep modules: see `recorded_programs`."""

import sys
import tempfile
import types

import numpy as np

from tests.api.session_programs import contrib, deep, in_session, listing, numbers, outcome


def activations(v1, session):
    known, x = v1.keras.activations, v1.constant(4 * numbers(3, 4))
    names = "elu exponential hard_sigmoid linear relu selu sigmoid softmax softplus softsign tanh"
    outputs = [known.get(name)(x) for name in names.split()]
    outputs += [known.elu(x, 0.3), known.softmax(x[None], 1), known.get(None)(x)]
    options = [(0.1, None, 0), (0, 2.5, 0), (0.2, 3.0, 1.0), (0, None, -1.0), (0.5, 2.0, -1.0)]
    outputs += [known.relu(x, *option) for option in options]
    slopes = [v1.gradients(y * y, x)[0] for y in outputs]
    mistakes = [lambda: known.get("rleu"), lambda: known.get(3), lambda: known.softmax(x[0])]
    return session.run([outputs, slopes]), known.serialize(known.relu), list(map(outcome, mistakes))


def initializers(v1, session):
    known = v1.keras.initializers
    names = "zeros Ones RandomNormal uniform truncated_normal he_normal lecun_uniform glorot_normal"
    made = [known.get(name) for name in [*names.split(), "orthogonal", "identity"]]
    made += [known.Constant(3), known.RandomNormal(stddev=0.5), known.VarianceScaling(3.0)]
    described = [known.serialize(known.get(known.serialize(each))) for each in made]
    weights = [v1.get_variable(f"w{i}", [300, 300], initializer=x) for i, x in enumerate(made)]
    session.run(v1.global_variables_initializer())
    sizes = [np.sqrt(np.mean(value**2)) for value in session.run(weights)]
    wanted = [0, 1, 0.05, 0.0289, 0.044, 0.0816, 0.0577, 0.0577, 0.0577, 0.0577, 3, 0.5, 0.1]
    texts = [f"{each['class_name']}{sorted(each['config'].items())}" for each in described]
    return np.isclose(sizes, wanted, rtol=0.02), texts, outcome(lambda: known.get("zeroes"))


def regularizers(v1, session):
    known, value = v1.keras.regularizers, numbers(3, 2)
    penalties = [known.l1(), known.l2(0.5), known.l1_l2(0.1, 0.2), known.L1L2(), known.get("l2")]
    penalties.append(known.get(known.serialize(known.l2(l=0.3))))
    for index, penalty in enumerate(penalties):
        v1.get_variable(f"w{index}", initializer=value, regularizer=penalty)
    ones = v1.keras.initializers.Ones()
    v1.layers.dense(v1.constant(value), 4, kernel_initializer=ones, kernel_regularizer=known.l2())
    session.run(v1.global_variables_initializer())
    return session.run(v1.losses.get_regularization_losses()), outcome(lambda: known.get("l3"))


def vocabularies(v1, session):
    preprocessing, results = contrib(v1).learn.preprocessing, []
    documents = ["b a, c a", "d b d d e", "HTMLParser it's well-known USA AB1 3.5", ""]
    for least in (0, 1):
        processor = preprocessing.VocabularyProcessor(6, least)
        rows = list(processor.fit_transform(documents))
        with tempfile.TemporaryDirectory() as folder:
            processor.save(f"{folder}/words")
            restored = preprocessing.VocabularyProcessor.restore(f"{folder}/words")
        results += [rows, list(restored.reverse(rows)), list(restored.transform(["new d a"]))]
        results.append(str(restored.vocabulary_._mapping))
    return results


def evaluation(v1, session):
    loops = deep(v1, "training.evaluation")
    weight = v1.get_variable("weight", initializer=3.0)
    session.run(weight.initializer)
    total = v1.Variable(0.0, collections=[v1.GraphKeys.LOCAL_VARIABLES], name="total")
    with tempfile.TemporaryDirectory() as folder:
        result = loops._evaluate_once(
            v1.train.Saver().save(session, f"{folder}/model"),
            eval_ops={"grow": total.assign_add(weight)},
            final_ops=[total, loops._get_or_create_eval_step()],
            hooks=[loops._StopAfterNEvalsHook(4)],
        )
    return result, listing(v1.local_variables())


def metric_parts(v1, session):
    metrics, x = deep(v1, "ops.metrics_impl"), v1.constant(numbers(3, 2))
    spread = deep(v1, "ops.weights_broadcast_ops").broadcast_weights
    outputs = [
        metrics._remove_squeezable_dimensions(x[..., None], x, x[..., None]),
        deep(v1, "ops.confusion_matrix").remove_squeezable_dimensions(x[..., None], x),
        metrics._safe_scalar_div(x[0, 1], v1.constant(0.0), "ratio"),
        spread(x[:, :1], x),
        deep(v1, "ops.array_ops").shape_internal(x, optimize=False),
    ]
    return session.run(outputs), outcome(lambda: spread(x[0], x))


def documented_names(v1, session):
    names, module = deep(v1, "util.all_util"), types.ModuleType("library", "@@a\n@@absent\n")
    vars(module).update(a=1, b=2, c=3, _d=4)
    sys.modules["library"] = module
    try:
        listed = names.make_all("library")
        names.remove_undocumented("library", ["b"])
    finally:
        del sys.modules["library"]
    return listed, [name for name in dir(module) if not name.startswith("__")]


PROGRAMS = {
    program.__name__: in_session(program)
    for program in (
        *(activations, initializers, regularizers),
        *(vocabularies, evaluation, metric_parts, documented_names),
    )
}
