"""What libraries of version 1's day reach for: corners of contrib, and TensorFlow's own classes."""

import importlib
import tempfile

import numpy as np

from tests.api.version1.functions import numbers
from tests.api.version1.outcomes import collector

PROGRAMS, program = collector()


def deep(tf, path):
    return importlib.import_module(f"{tf.__name__.partition('.')[0]}.python.{path}")


@program
def assigning_to_a_slice(tf):
    for is_resource in (False, True):
        variable = tf.Variable([1, 2, 3, 4], use_resource=is_resource)
        yield tf.identity(tf.assign(variable[: tf.constant(2)], variable[2:]))


@program
def the_bases_of_optimizers(tf):
    names = "Adadelta AdagradDA Adagrad Adam Ftrl GradientDescent Momentum ProximalAdagrad RMSProp"
    for name in [*names.split(), "ProximalGradientDescent"]:
        yield getattr(tf.train, f"{name}Optimizer").__base__ is tf.train.Optimizer
    yield lambda: tf.train.Optimizer(False, "bare").minimize(tf.Variable(1.0) * 2)
    yield tf.estimator.SessionRunHook is tf.train.SessionRunHook


@program
def a_layer_that_adopts_weights(tf):
    class Holder(tf.layers.Layer):
        def build(self, shape):
            self._weights = self.add_weight("own", [])
            inner = tf.layers.BatchNormalization()
            inner(tf.zeros(shape))
            self._trainable_weights += inner._trainable_weights
            self._non_trainable_weights += inner._non_trainable_weights

    layer = Holder()
    layer(numbers(tf, 2, 3))
    yield layer.trainable_variables, "and", layer.non_trainable_variables


@program
def projected_images(tf):
    image, images = tf.contrib.image, numbers(tf, 2, 4, 5, 2)
    turned = image.rotate(images, [0.3, -1.1], "BILINEAR")
    yield turned, turned.shape, tf.gradients(turned * images, images)
    yield image.rotate(images[0], 0.4), image.translate(images[0, :, :, 0], [1, -2])
    yield image.translate(tf.cast(images * 50 + 50, tf.uint8), [[1, 0], [0, 2]])
    both = image.compose_transforms(
        image.angles_to_projective_transforms(0.2, 4.0, 5.0),
        image.translations_to_projective_transforms([0.5, 1]),
        [1.0, 0.1, 0, 0, 1, 0, 0.01, 0.02],
    )
    yield both, image.transform(images, both, "BILINEAR", [3, 6])
    yield lambda: image.rotate(images[0, 0, 0], 1.0), lambda: image.rotate(images, [[1.0]])
    flow = 2.3 * images + 0.1
    warped = image.dense_image_warp(images, flow)
    yield warped, warped.shape, tf.gradients(warped * warped, [flow, images])


@program
def replacing_in_a_graph(tf):
    replace = tf.contrib.graph_editor.graph_replace
    weights, other = tf.Variable([1.0, 2.0]), tf.placeholder_with_default(3.0, [])
    with tf.name_scope("model"):
        loss = tf.reduce_sum(weights**3 * other, name="loss")
    ahead = {weights.value(): weights - 0.01 * tf.gradients(loss, weights)[0]}
    unrolled, same = replace([loss, other], ahead)
    yield unrolled, unrolled.name, same is other, tf.gradients(unrolled, weights), loss
    yield replace(loss, ahead, "copy", "model").name, replace(loss, ahead, "copy").name
    yield lambda: replace(loss, {tf.constant(1.0): other})
    with tf.control_dependencies([tf.assert_positive(other)]):
        checked = loss + 1
    yield replace(checked, {other: -other + 4}), lambda: replace(checked, {other: -other})


@program
def jacobians_in_a_graph(tf):
    gradients = deep(tf, "ops.parallel_for.gradients")
    loops = deep(tf, "ops.parallel_for.control_flow_ops")
    x, weights = numbers(tf, 3, 2), tf.Variable(numbers(tf, 2, 4))
    y = tf.tanh(x @ weights)
    yield gradients.jacobian(y, [x, weights]), gradients.batch_jacobian(y, x)
    yield gradients.jacobian(y[0, :2], {"x": x})["x"], lambda: gradients.batch_jacobian(y, weights)
    yield loops.pfor(lambda i: tf.gather(x, i) * 2, 3)
    yield loops.for_loop(lambda i: [x[i], i], [tf.float32, tf.int32], 2)


@program
def small_parts_of_contrib(tf):
    contrib, x, labels = tf.contrib, numbers(tf, 3, 4), tf.one_hot([0, 3, 1], 4)
    yield contrib.nn.alpha_dropout(x, 0.6, seed=1), lambda: contrib.nn.alpha_dropout(x, 0.0)
    yield contrib.nn.scaled_softplus(x, 0.3), contrib.nn.scaled_softplus(x, 0.3, 0.5)
    yield contrib.nn.deprecated_flipped_softmax_cross_entropy_with_logits(x, labels)
    yield contrib.nn.deprecated_flipped_sigmoid_cross_entropy_with_logits(x, labels)
    yield contrib.nn.deprecated_flipped_sparse_softmax_cross_entropy_with_logits(x, [0, 3, 1])
    chances = contrib.sparsemax.sparsemax(x)
    loss = contrib.sparsemax.sparsemax_loss(x, chances, labels)
    yield chances, loss, tf.gradients(loss, x), tf.gradients(chances * x, x)
    yield contrib.sparsemax.sparsemax([[0.5, -np.inf, 0.0]])
    yield contrib.util.constant_value(x), contrib.signal.frame(x, 2, 2)
    yield deep(tf, "layers.utils").normalize_tuple(3, 2, "size")
    yield deep(tf, "tpu.tpu_function").get_tpu_context().number_of_shards


@program
def evaluating_checkpoints(tf):
    training, evaluation = tf.contrib.training, tf.contrib.slim.evaluation
    step, weight = tf.train.get_or_create_global_step(), tf.Variable(2.0)
    total = tf.Variable(0.0, collections=[tf.GraphKeys.LOCAL_VARIABLES])
    update, session = total.assign_add(weight), tf.get_default_session()
    tf.summary.scalar("total", total)
    session.run([step.assign(7), weight.initializer])
    with tempfile.TemporaryDirectory() as folder:
        yield training.wait_for_new_checkpoint(folder, timeout=0)
        path, logs = tf.train.Saver().save(session, f"{folder}/model"), f"{folder}/logs"
        yield training.wait_for_new_checkpoint(folder) == path
        yield evaluation.evaluate_once("", path, logs, 3, eval_op=update, final_op=total)
        with tf.Graph().as_default():
            tf.train.get_or_create_global_step()
            weight = tf.Variable(0.0)
            loop = {"eval_interval_secs": 0, "timeout": 0}
            value = evaluation.evaluation_loop("", folder, logs, final_op=weight, **loop)
        yield value
        for name in tf.gfile.Glob(f"{logs}/events*"):
            for event in tf.train.summary_iterator(name):
                yield [(event.step, x.tag, x.simple_value) for x in event.summary.value]
        tf.summary.FileWriterCache.clear()


def one_of_three(tf, x, choice):
    flow = deep(tf, "ops.control_flow_ops")
    cases = [flow.switch(x, tf.equal(choice, case))[1] * (case + 2) for case in range(3)]
    return flow.merge(cases)


@program
def switching_and_merging(tf):
    for choice in range(3):
        value, index = one_of_three(tf, numbers(tf, 2), tf.placeholder_with_default(choice, []))
        yield value, value.shape, value.name, index
    x = numbers(tf, 2)
    value = one_of_three(tf, x, tf.placeholder_with_default(1, []))[0]
    yield tf.import_graph_def(x.graph.as_graph_def(), return_elements=[value.name])
    yield tf.gradients(value, x)
    flow, flag = deep(tf, "ops.control_flow_ops"), tf.placeholder_with_default(False, [])
    no, yes = flow.switch(x, flag)
    never, also = flow.switch(no * 2, no[1] > 0)
    yield flow.merge([yes, never, also + no])
    chosen = tf.data.Dataset.range(3).map(lambda i: one_of_three(tf, i + 1, i)[0]).batch(3)
    yield tf.data.make_one_shot_iterator(chosen).get_next()


@program
def resampling(tf):
    data, warp = numbers(tf, 2, 3, 4, 2), numbers(tf, 2, 5, 3, 2) * 3.1 + 1.3
    result = tf.contrib.resampler.resampler(data, warp)
    yield result, result.shape, tf.gradients(result * result, [data, warp])


@program
def cells_for_the_weights_of_cudnn(tf):
    cudnn, start = tf.contrib.cudnn_rnn, tf.random_normal_initializer(seed=1)
    with tf.variable_scope("model", initializer=start):
        for cell in cudnn.CudnnCompatibleLSTMCell(2), cudnn.CudnnCompatibleGRUCell(2):
            outputs, _ = tf.nn.dynamic_rnn(cell, numbers(tf, 2, 3, 4), dtype=tf.float32)
            yield cell.weights, outputs


@program
def the_back_end_of_keras(tf):
    backend, x = tf.keras.backend, numbers(tf, 2, 3, 2)
    for name in ("sum", "prod", "max", "min", "mean", "var", "std", "any", "all"):
        yield getattr(backend, name)(x), getattr(backend, name)(x, -1, True)
    yield backend.mean(x > 0), backend.sqrt(x), backend.epsilon(), backend.floatx()
    yield backend.clip(x, 0, None), backend.clip(x, -0.2, 0.3), backend.clip(x, 0.3, 0.1)
    yield backend.int_shape(x), backend.ndim(x), backend.flatten(x), backend.batch_flatten(x)
    yield backend.squeeze(backend.expand_dims(x), 3), backend.concatenate([x, x])
    yield backend.permute_dimensions(x, (1, 0, 2)), backend.repeat(x[0], 2)
    yield backend.cast(backend.round(x), "int32"), backend.stack([x, backend.square(x)], 1)


@program
def percentiles(tf):
    percentile, x = tf.contrib.distributions.percentile, numbers(tf, 2, 3, 4)
    for way in (None, "lower", "higher"):
        yield percentile(x, 50.0, interpolation=way), percentile(x, 30, [0, -1], way, True)
    yield percentile(x, 100, 1), percentile(x, 0, keep_dims=True), percentile(x, 50, -1).shape
    yield lambda: percentile(x, [1, 2]), lambda: percentile(x, 5, interpolation="linear")


@program
def evaluating_through_the_c_api(tf):
    evaluate = deep(tf, "pywrap_tensorflow").TF_TryEvaluateConstant_wrapper
    for tensor in (tf.constant(2) > 1, tf.placeholder(tf.bool, [])):
        yield str(evaluate(tensor.graph._c_graph, tensor._as_tf_output()))


@program
def a_prepared_convolution(tf):
    def convolve(x, kernel, *options, **named):
        return deep(tf, "ops.nn_ops").Convolution(x.shape, kernel.shape, *options, **named)(
            x, kernel
        )

    yield convolve(numbers(tf, 1, 5, 2), numbers(tf, 2, 2, 1), "SAME", [2], data_format="NWC")
    yield convolve(numbers(tf, 1, 4, 4, 1), numbers(tf, 2, 2, 1, 2), "VALID", dilation_rate=[2, 1])
    yield lambda: convolve(numbers(tf, 1, 4, 2), numbers(tf, 2, 3, 1), "SAME")


@program
def recomputed_layers(tf):
    calls, ones = [], tf.ones_initializer()

    @tf.contrib.layers.recompute_grad(use_data_dep=True)
    def block(x, y, is_recomputing=False):
        calls.append(is_recomputing)
        return tf.contrib.layers.fully_connected(x, 2) * y

    x, y = numbers(tf, 2, 3), numbers(tf, 2, 2)
    chosen = {"weights_initializer": ones, "activation_fn": tf.tanh}
    defaults = tf.contrib.framework.arg_scope([tf.contrib.layers.fully_connected], **chosen)
    with defaults, tf.variable_scope("block", use_resource=True):
        result = block(x, y)
    yield result, tf.gradients(result, [x, y, *tf.trainable_variables()])
    yield calls, tf.global_variables()


def _falling(tf):
    return lambda y, t: tf.cast(t, y.dtype) - y * y


@program
def adaptive_integration(tf):
    odeint, start = tf.contrib.integrate.odeint, tf.constant([1, 2], tf.float64)
    solution, notes = odeint(_falling(tf), start, [0, 0.5, 0.51, 1], full_output=True)
    yield solution, str(solution.shape), [notes[key] for key in sorted(notes)]
    yield tf.gradients(solution, start)
    options = {"first_step": 0.1, "safety": 0.8, "ifactor": 2.0, "dfactor": 0.5}
    yield odeint(_falling(tf), 1.0, [0, 0.3, 2], 0.01, 0.01, "dopri5", options)
    yield odeint(lambda y, _: 1j * y, 1 + 0j, [0, 1.0])


@program
def integration_on_a_grid(tf):
    start = tf.constant([1, 2], tf.float64)
    for options in ({}, {"dt": 0.3}, {"dt": [0.25, 0.1]}, {"method": "midpoint"}):
        solution = tf.contrib.integrate.odeint_fixed(_falling(tf), start, [0, 0.5, 1], **options)
        yield solution, tf.gradients(solution, start)


@program
def integration_that_fails(tf):
    odeint, fixed, slope = (
        tf.contrib.integrate.odeint,
        tf.contrib.integrate.odeint_fixed,
        _falling(tf),
    )
    yield lambda: odeint(slope, 1, [0, 1.0])
    yield lambda: odeint(slope, 1.0, tf.constant([0, 1]))
    yield lambda: odeint(slope, 1.0, [1.0, 0])
    yield lambda: odeint(slope, 1.0, [0, 1.0], method="other")
    yield lambda: odeint(slope, 1.0, [0, 1.0], options={"safety": 0.5})
    yield lambda: odeint(slope, 1.0, [0, 1.0], method="dopri5", options={"other": 1})
    yield lambda: odeint(slope, 1.0, [0, 1.0], method="dopri5", options={"max_num_steps": 2})
    yield lambda: odeint(lambda y, _: y * y, 1.0, [0, 2.0])
    yield lambda: fixed(slope, 1.0, [0, 1.0], method="other")
    yield lambda: fixed(slope, 1.0, [0, 1.0, 2], dt=[0.1, 0.1, 0.1])


@program
def a_loop_over_one_structure(tf):
    def outline(start, body, **options):
        result = tf.while_loop(lambda _: tf.constant(False), body, [start], **options)
        return str(tf.nest.map_structure(lambda _: 0, result))

    for start in (1, (1, 2), {"a": 1}, {"a": 1, "b": 2}):
        yield outline(start, lambda x: [x]), outline(start, lambda x: x, maximum_iterations=2)
