"""Fold's ready-made loops, and the builders of their optimizers."""

import io
import os
import tempfile

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td
from tests import commands

pytestmark = pytest.mark.usefixtures("v1_mode", "on_numpy")

DESCENT = "optimizer=gradient_descent,learning_rate=0.125"


def model(plan, **attributes):
    """The loss is the square of the distance from an example to `x`, which starts at 0."""
    plan.compiler, plan.print_file = td.Compiler().compile(td.Scalar()), io.StringIO()
    plan.needs = plan.init_loom()
    (values,) = plan.compiler.output_tensors
    x = tf.get_variable("x", initializer=0.0)
    plan.losses["error"], plan.metrics["value"] = tf.square(values - x), values
    plan.outputs = [values + x, values]
    vars(plan).update(attributes)


def create(folder, attributes, **params):
    tf.reset_default_graph()
    defaults = {"logdir_base": str(folder), "optimizer_spec": DESCENT, "batch_size": 2, "epochs": 2}
    return td.Plan.create_from_params(lambda plan: model(plan, **attributes), defaults | params)


def lines_of(plan):
    plan.run()
    return plan.print_file.getvalue().splitlines()


def summaries_in(folder):
    paths = [os.path.join(folder, name) for name in os.listdir(folder) if "tfevents" in name]
    events = [event for path in paths for event in tf.train.summary_iterator(path)]
    return [(e.step, value.tag, value.simple_value) for e in events for value in e.summary.value]


def test_training_then_evaluation_then_inference(tmp_path):
    reports = []
    attributes = {"examples": iter([4, 4]), "report_loss": lambda *pair: reports.append(pair)}
    plan = create(tmp_path, attributes)
    checkpoint = f"{tmp_path}/plan/run_0/train/model.ckpt-2"
    assert plan.needs == (True, True)
    assert lines_of(plan)[-3:] == [
        "epoch:    1 train[loss: 1.600e+01]",
        "epoch:    2 train[loss: 4.000e+00]",
        f"final model saved in file: {checkpoint}",
    ]
    assert reports == [(1, 16), (2, 4)]
    assert {(1, "error", 16), (2, "error", 4)} <= set(summaries_in(plan.logdir))

    attributes = {"examples": [3, 4, 8], "report_done": lambda: reports.append("done")}
    plan = create(tmp_path, attributes, mode="eval", eval_interval_secs=0)
    assert "step:       2 loss: 8.667e+00 value: 5.000e+00" in lines_of(plan)
    assert reports[-1] == "done" and (2, "value", 5) in summaries_in(plan.logdir)
    assert tf.train.latest_checkpoint(plan.logdir).endswith("eval/model.ckpt-2")

    results = []
    attributes = {"examples": iter([1, 2, 3]), "key_fn": str, "results_fn": results.extend}
    plan = create(tmp_path, attributes, mode="infer")
    plan.run()
    assert plan.needs == (True, False)
    assert results == [("1", (4, 1)), ("2", (5, 2)), ("3", (6, 3))]


def test_checkpoints_on_a_timer(tmp_path):
    plan = create(tmp_path, {"examples": [4, 4]}, save_model_secs=1e-9)
    assert f"latest model saved in file: {plan.logdir}/model.ckpt-1" in lines_of(plan)


def test_only_the_best_model_on_the_development_set_is_kept(tmp_path):
    attributes = {"examples": [4, 4], "dev_examples": iter([2])}
    plan = create(tmp_path, attributes)
    assert "epoch:    2 train[loss: 4.000e+00] dev[loss: 1.000e+00 value: 2.000e+00]" in lines_of(
        plan
    )
    best = tf.train.latest_checkpoint(plan.logdir)
    assert best.endswith("model.ckpt-1")
    # The model that a second run starts from sets the bar.
    lines = lines_of(create(tmp_path, attributes | {"dev_examples": [2]}))
    assert any(line.startswith("epoch:    1 train[loss: 4.000e+00]") for line in lines)
    assert tf.train.latest_checkpoint(plan.logdir) == best


def test_evaluation_follows_new_steps_until_told_to_stop(tmp_path):
    create(tmp_path, {"examples": [4, 4]}).run()
    steps, asked = [], iter(range(5, -1, -1))
    attributes = {
        "examples": [1],
        "eval_interval_secs": 1e-3,
        "report_loss": lambda step, loss: steps.append(step),
        "should_stop": lambda: not next(asked),
    }
    create(tmp_path, attributes, mode="eval").run()
    assert steps == [2] and next(asked, None) is None


@pytest.mark.parametrize("exact, steps", [(False, 4), (True, 2)])
def test_batches(tmp_path, exact, steps):
    plan = create(tmp_path, {"examples": range(9), "exact_batch_sizes": exact}, truncate_examples=3)
    assert lines_of(plan)[-1].endswith(f"model.ckpt-{steps}")


@pytest.mark.parametrize(
    "attributes", [{"examples": []}, {"examples": [1], "exact_batch_sizes": 1}]
)
def test_too_few_examples(tmp_path, attributes):
    with pytest.raises(ValueError, match="too few"):
        create(tmp_path, attributes).run()


def test_training_from_the_looms_own_tensor_with_a_given_session(tmp_path):
    plan = td.TrainPlan()
    plan.compiler = td.Compiler.create(
        td.InputTransform(float) >> td.Scalar(), input_tensor=tf.constant(["1", "3"])
    )
    scale = tf.placeholder(tf.float32, [])
    plan.losses["sum"], plan.train_feeds[scale] = plan.compiler.output_tensors[0] * scale, 5
    plan.finalize_stats()
    plan.train_op, plan.logdir = tf.assign_add(plan.global_step, 1), str(tmp_path)
    plan.batch_size, plan.batches_per_epoch, plan.epochs = 2, 3, 2
    plan.print_file, supervisor = io.StringIO(), plan.create_supervisor()
    with supervisor.managed_session() as session:
        plan.run(supervisor, session)
        assert session.run(plan.global_step) == 6
    assert "epoch:    2 train[loss: 1.000e+01]" in plan.print_file.getvalue()


def test_folders_and_tasks(tmp_path):
    (tmp_path / "plan" / "run_0").mkdir(parents=True)
    plan = create(tmp_path, {}, run_id=-1, task=1)
    assert plan.logdir == f"{tmp_path}/plan/run_1/train"
    assert not plan.is_chief_trainer and not plan.compute_summaries and plan.summaries is None
    plan = create(tmp_path, {"examples": [1]}, mode="infer", infer_from="eval")
    assert plan.logdir == f"{tmp_path}/plan/run_0/eval"
    assert td.plan_default_params()["logdir_base"] == tempfile.gettempdir()


@pytest.mark.parametrize(
    "params",
    [
        {"mode": "other"},
        {"mode": "eval", "task": 1},
        {"queue_capacity": 1},
        {"num_dequeuers": 1},
        {"num_dequeuers": 1, "ps_tasks": 1, "worker_replicas": 1},
        {"optimizer_spec": "optimizer=other"},
    ],
)
def test_bad_options(tmp_path, params):
    with pytest.raises(ValueError):
        create(tmp_path, {"examples": [1]}, **params)


@pytest.mark.parametrize("task, needs", [(0, (False, True)), (1, (True, False))])
def test_workers_either_fill_queues_or_train_from_them(task, needs):
    plan = td.TrainPlan()
    plan.compiler, plan.batch_size = td.Compiler().compile(td.Scalar()), 2
    plan.task, plan.ps_tasks, plan.num_dequeuers, plan.worker_replicas = task, 1, 1, 2
    assert plan.init_loom() == needs
    queue = tf.RandomShuffleQueue(8, 0, tf.string, [[]], shared_name="tensorflow_fold_plan_queue0")
    inputs = list(plan.compiler.build_loom_inputs([3, 5]))
    with tf.Session() as session:
        if task:
            session.run(plan.train_op, {plan.compiler.loom_input_tensor: inputs})
            assert sorted(session.run(queue.dequeue_many(2))) == sorted(inputs)
        else:
            session.run(queue.enqueue_many([inputs]))
            assert sorted(session.run(plan.compiler.output_tensors[0])) == [3, 5]


@pytest.mark.parametrize(
    "mode, order",
    [
        ("train", "loss compiler finalize logdir train_op batch_size examples"),
        ("eval", "compiler logdir examples loss finalize logdir_restore"),
        ("infer", "compiler logdir examples outputs"),
    ],
)
def test_the_first_thing_missing_is_named(mode, order):
    plan = td.Plan.create(mode)
    for name in order.split():
        with pytest.raises(RuntimeError if name == "finalize" else ValueError, match=name):
            plan.assert_runnable()
        if name == "loss":
            plan.losses["loss"] = tf.constant(1.0)
        elif name == "finalize":
            plan.finalize_stats()
        else:
            setattr(plan, name, "given")
    plan.assert_runnable()


def test_statistics():
    plan = td.Plan(None)
    plan.losses.update(a=tf.constant([1.0, 2.0]), b=tf.constant(5))
    plan.metrics.update(one=tf.constant(7.0), many=tf.constant([1, 2]))
    plan.finalize_stats()
    with tf.Session() as session:
        total, data = session.run(
            [plan.loss_total, plan.summaries], {plan.batch_size_placeholder: 2}
        )
    values = {v.tag: v.simple_value or v.histo.num for v in tf.Summary.FromString(data).value}
    assert total == 8 and values == {"one": 7, "many": 2, "a": 1.5, "b": 2.5, "loss_total": 4}
    with pytest.raises(RuntimeError):
        plan.finalize_stats()


def test_bad_and_absent_statistics():
    plan = td.Plan(None)
    plan.finalize_stats()
    assert tf.Session().run(plan.summaries) == b""
    plan = td.TrainPlan()
    with pytest.raises(ValueError, match="loss"):
        plan.finalize_stats()
    plan.losses["count"] = tf.constant(1)
    with pytest.raises(TypeError, match="int32"):
        plan.finalize_stats()


@pytest.mark.parametrize(
    "name", ["Adadelta", "Adagrad", "AdagradDA", "Adam", "Ftrl", "GradientDescent", "RMSProp"]
)
def test_optimizers_by_name(name):
    made = td.build_optimizer_from_params(f"_{name}", tf.Variable(0), learning_rate=0.1)
    assert type(made) is getattr(tf.train, f"{name}Optimizer")


@pytest.mark.parametrize(
    "params",
    [
        {"optimizer": "momentum", "learning_rate": 0.1},
        {"unknown": 1},
        {"learning_rate": 0.1, "learning_rate_decay_params": {"decay_steps": 1}},
        {"learning_rate_decay_params": {"algorithm": "polynomial_decay", "decay_steps": 1}},
    ],
)
def test_bad_optimizers(params):
    with pytest.raises(ValueError):
        td.build_optimizer_from_params(global_step=tf.Variable(0), **params)


def test_decays_by_name():
    build, step = td.build_learning_rate_decay_from_params, tf.constant(4)
    natural = build(
        td.parse_spec("algorithm=natural_exp_decay,decay_steps=2,decay_rate=1"), step, 3.0
    )
    pieces = build(
        td.parse_spec("algorithm=piecewise_constant,boundaries=[3],values=[1.,.5]"), step, None
    )
    assert natural.op.name == "NaturalExpDecay"
    np.testing.assert_allclose(tf.Session().run([natural, pieces]), [3 * np.exp(-2), 0.5], 1e-6)


FROM_FLAGS = """
import tensorflow as tf
import tensorflow_fold as td

td.define_plan_flags("halves", blacklist=["debug"])

def setup(plan):
    plan.compiler, plan.examples = td.Compiler.create(td.Scalar()), [4, 4]
    plan.losses["error"] = tf.square(plan.compiler.output_tensors[0] - tf.Variable(0.0))

tf.app.run(lambda _: td.Plan.create_from_flags(setup).run())
"""


def test_a_program_with_flags_and_a_pool(tmp_path):
    flags = [
        f"--logdir_base={tmp_path}",
        f"--optimizer_spec={DESCENT}",
        "--learning_rate_decay_spec=algorithm=exponential_decay,decay_rate=0.5",
        "--learning_rate_decay_steps=1",
        "--num_multiprocess_processes=1",
        "--epochs=3",
    ]
    printed = commands.output_of("python", "--v1", "-c", FROM_FLAGS, *flags)
    assert "epoch:    3 train[loss: 2.250e+00]" in printed
    assert f"{tmp_path}/halves/run_0/train/model.ckpt-3" in printed
