"""Decays, moving averages and optimizers that programs define. See `loop_programs.py`."""

import numpy as np

from tests.api.session_programs import deep


def _refusals(*calls):
    names = []
    for call in calls:
        try:
            call()
            names.append(None)
        except Exception as error:
            names.append(type(error).__name__)
    return names


def _state_after(tf, step, feeds=(None,) * 3):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for feed in feeds:
            session.run(step, feed)
        return [(v.op.name, session.run(v)) for v in tf.global_variables()]


def _model(tf, **options):
    """A loss whose gradient is dense for one variable, and sparse with repeats for the other."""
    table = tf.Variable(np.float32([[1, 2], [-1, 0.5], [3, 2]]), name="table", **options)
    weights = tf.Variable([[0.5], [-1.5]], name="weights", **options)
    return tf.reduce_sum(tf.square(tf.matmul(tf.gather(table, [0, 2, 0]), weights)))


def decays(tf):
    train, step = tf.train, tf.placeholder(tf.int64, [])
    rates = [
        train.exponential_decay(0.1, step, 4, 0.5),
        train.exponential_decay(0.1, step, tf.constant(4), 0.5, staircase=True, name="rate"),
        train.exponential_decay(tf.constant(0.1, tf.float64), step * 2, 2.5, 0.96),
        train.exponential_decay(0.1, 3, 4, 1),
        train.natural_exp_decay(0.1, step, 4, 0.5),
        train.natural_exp_decay(0.1, step, 4, 0.5, True),
        train.inverse_time_decay(0.1, step, 4, 0.5),
        train.inverse_time_decay(0.1, step, 4, 0.5, True),
        train.polynomial_decay(0.1, step, 8, 0.01, 2.0),
        train.polynomial_decay(0.1, step, 4, cycle=True),
        train.cosine_decay(0.1, step - 1, 8, 0.1),
        train.cosine_decay_restarts(0.1, step, 4),
        train.cosine_decay_restarts(0.1, step, 4, 1.0, 0.5, 0.1),
        train.linear_cosine_decay(0.1, step, 8, 0.7, 0.1, 0.01),
        train.noisy_linear_cosine_decay(0.1, step, 8, initial_variance=0.0),
        train.piecewise_constant(step, [3, 5], [1.0, 0.5, 0.1]),
        train.piecewise_constant_decay(step, list(np.int64([3])), [4, 2]),
        train.piecewise_constant(tf.cast(step, tf.float32), [2.5], [1.0, 0.5]),
    ]
    with tf.Session() as session:
        values = [session.run(rates, {step: at}) for at in (0, 3, 4, 5, 13)]
    return [rate.dtype.name for rate in rates], rates[0].name, rates[1].name, values


def bad_arguments(tf):
    train, step = tf.train, tf.Variable(0)
    return _refusals(
        lambda: train.exponential_decay(0.1, None, 4, 0.5),
        lambda: train.piecewise_constant(step, [1.5], [1.0, 2.0]),
        lambda: train.piecewise_constant(step, [1], [1.0, 2]),
        lambda: train.piecewise_constant(step, [1, 2], [1.0, 2.0]),
        lambda: train.FtrlOptimizer(0.1, 0.5),
        lambda: train.FtrlOptimizer(0.1, l1_regularization_strength=-1.0),
        lambda: train.ProximalAdagradOptimizer(0.1, 0.0),
        lambda: train.AdagradDAOptimizer(0.1, step, 0.0),
        lambda: train.ExponentialMovingAverage(0.9).apply([step]),
    )


def slot_names_in_scopes(tf):
    with tf.variable_scope("model"):
        loss = _model(tf)
        tf.train.RMSPropOptimizer(0.1).minimize(loss)
    with tf.name_scope("train"):
        steps = [tf.train.AdamOptimizer().minimize(loss) for _ in range(2)]
    for _ in range(2):
        with tf.variable_scope("shared", reuse=tf.AUTO_REUSE):
            tf.train.AdamOptimizer().minimize(loss)
    return [step.name for step in steps], [v.name for v in tf.global_variables()]


def step_inside_cond_and_loop(tf):
    loss, is_on = _model(tf), tf.placeholder(tf.bool, [])
    adam, momentum = tf.train.AdamOptimizer(0.1), tf.train.MomentumOptimizer(0.1, 0.5)
    pairs = adam.compute_gradients(loss)
    sometimes = tf.cond(is_on, lambda: adam.apply_gradients(pairs), tf.no_op)
    x = tf.Variable(2.0, name="x", use_resource=True)

    def body(count):
        with tf.control_dependencies([momentum.minimize(x * x, var_list=[x])]):
            return count + 1

    looped = tf.while_loop(lambda count: count < 2, body, [0], parallel_iterations=1)
    return _state_after(tf, [sometimes, looped], [{is_on: on} for on in (True, False, True)])


def averages_of_variables(tf):
    step = tf.train.get_or_create_global_step()
    descend = tf.train.GradientDescentOptimizer(0.01).minimize(_model(tf), step)
    average = tf.train.ExponentialMovingAverage(0.9, step)
    with tf.control_dependencies([descend]), tf.name_scope("outer"):
        update = average.apply(tf.trainable_variables())
    restored = {name: v.op.name for name, v in average.variables_to_restore().items()}
    averaged = [v.name for v in tf.moving_average_variables()]
    return update.name, restored, averaged, _state_after(tf, update)


def averages_of_tensors(tf):
    x, updates = tf.placeholder(tf.float32, [2], name="x"), []
    for zero_debias in (False, True):
        with tf.variable_scope(f"scope{zero_debias}"):
            average = tf.train.ExponentialMovingAverage(0.5, zero_debias=zero_debias, name="avg")
            updates.append(average.apply([tf.identity(x, name="y")]))
    return _state_after(tf, updates, [{x: [1, 2]}, {x: [3, -2]}])


def average_inside_cond(tf):
    x, is_training = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.bool)
    with tf.variable_scope("norm"):
        mean = tf.reduce_mean(x, 0, name="mean")
        average = tf.train.ExponentialMovingAverage(0.5)

        def update():
            with tf.control_dependencies([average.apply([mean])]):
                return tf.identity(mean)

        used = tf.cond(is_training, update, lambda: average.average(mean))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        modes = True, False, True, False
        values = [
            session.run(used, {x: [[i, 1], [2, 3]], is_training: on}) for i, on in enumerate(modes)
        ]
    return values, [v.name for v in tf.global_variables()]


def average_made_outside_cond(tf):
    """The update was made outside, so it runs whichever branch is taken."""
    x, is_training = tf.placeholder(tf.float32, [2], name="x"), tf.placeholder(tf.bool, [])
    average = tf.train.ExponentialMovingAverage(0.5)
    update = average.apply([x])

    def after_update():
        with tf.control_dependencies([update]):
            return tf.identity(x)

    used = tf.cond(is_training, after_update, lambda: x * 2)
    return _state_after(tf, used, [{x: [1, 2], is_training: on} for on in (True, False)])


def target_network_by_custom_getter(tf):
    average = tf.train.ExponentialMovingAverage(0.75)
    with tf.variable_scope("net"):
        weight = tf.get_variable("w", initializer=1.0)
    with tf.control_dependencies([tf.assign_add(weight, 4.0)]):
        update = average.apply([weight])

    def averaged(getter, name, *args, **kwargs):
        return average.average(getter(name, *args, **kwargs))

    with tf.variable_scope("net", reuse=True, custom_getter=averaged):
        return tf.get_variable("w").name, average.average_name(weight), _state_after(tf, update)


def assigned_averages(tf):
    module, x = deep(tf, "training.moving_averages"), tf.placeholder(tf.float32, [2])
    with tf.variable_scope("scope"):
        plain, unbiased = (tf.get_variable(name, initializer=[5.0, 1.0]) for name in "ab")
        updates = [
            module.assign_moving_average(plain, x, 0.75, zero_debias=False),
            module.assign_moving_average(unbiased, x, 0.75),
            module.weighted_moving_average(x, 0.5, tf.reduce_sum(x)),
        ]
    return _state_after(tf, updates, [{x: [1, 2]}, {x: [3, 0]}])


def optimizer_with_every_hook(tf):
    class Signed(tf.train.Optimizer):
        def _create_slots(self, var_list):
            self._create_non_slot_variable(1.0, "scale", var_list[0])
            for var in var_list:
                self._zeros_slot(var, "sum", self._name)
                self._get_or_make_slot(var, var.initialized_value(), "start", "Start")
                ones, dtype = tf.ones_initializer(), var.dtype.base_dtype
                self._get_or_make_slot_with_initializer(var, ones, var.shape, dtype, "one", "One")

        def _prepare(self):
            self._scale = self._get_non_slot_variable("scale", tf.get_default_graph())

        def _apply_dense(self, grad, var):
            total = tf.assign_add(self.get_slot(var, "sum"), grad, use_locking=self._use_locking)
            return tf.assign_sub(var, 0.1 * self._scale * tf.sign(total)).op

        def _apply_sparse(self, grad, var):
            return self._resource_apply_sparse(grad.values, var, grad.indices)

        def _resource_apply_sparse(self, grad, var, indices):
            return tf.scatter_sub(var, indices, 0.1 * self._scale * tf.sign(grad))

        _resource_apply_dense = _apply_dense

        def _finish(self, update_ops, name_scope):
            with tf.control_dependencies(update_ops), tf.colocate_with(self._scale):
                return tf.group(self._scale.assign(self._scale * 0.5), name=name_scope)

    optimizers = Signed(False, "Signed"), Signed(False, "Other")
    losses = _model(tf), _model(tf, use_resource=True)
    steps = [optimizer.minimize(loss) for optimizer, loss in zip(optimizers, losses)]  # noqa: B905
    own = [v.name for v in optimizers[0].variables()]
    return optimizers[0].get_slot_names(), own, _state_after(tf, steps)


def optimizer_from_training_ops(tf):
    ops, creator = deep(tf, "training.training_ops"), deep(tf, "training.slot_creator")

    class Heavy(tf.train.Optimizer):
        def _create_slots(self, var_list):
            self.sums = {var.name: creator.create_zeros_slot(var, "sum") for var in var_list}
            for var in var_list:
                creator.create_slot(var, var.initialized_value() * 2, "double")
                shape, ones = tf.TensorShape([1]), tf.ones_initializer()
                creator.create_slot_with_initializer(var, ones, shape, var.dtype, "one")

        def _apply_dense(self, grad, var):
            return ops.apply_momentum(var, self.sums[var.name], 0.01, grad, 0.5, False, True).op

        def _apply_sparse(self, grad, var):
            return ops.sparse_apply_adagrad(
                var, self.sums[var.name], 0.1, grad.values, grad.indices
            )

        def _resource_apply_dense(self, grad, var):
            return ops.resource_apply_gradient_descent(var.handle, 0.01, grad, use_locking=True)

        def _resource_apply_sparse(self, grad, var, indices):
            total = self.sums[var.name].handle
            return ops.resource_sparse_apply_momentum(var.handle, total, 0.01, grad, indices, 0.5)

    loss = _model(tf) + _model(tf, use_resource=True)
    return _state_after(tf, Heavy(False, "Heavy").minimize(loss))


def optimizer_with_its_own_apply_gradients(tf):
    class Decaying(tf.train.Optimizer):
        def apply_gradients(self, grads_and_vars, global_step=None, name=None):
            updates = []
            for gradient, variable in grads_and_vars:
                zeros, shape = tf.zeros_initializer(), variable.shape.as_list()
                mean = tf.get_variable(f"{variable.op.name}/m", shape, None, zeros, trainable=False)
                moved = tf.multiply(0.9, mean) + tf.multiply(0.1, gradient)
                updates += [variable.assign(variable - moved - 0.01 * variable), mean.assign(moved)]
            return tf.group(*updates, name=name)

    loss, variables = _model(tf), tf.trainable_variables()
    clipped, _ = tf.clip_by_global_norm(tf.gradients(loss, variables), 1.0)
    pairs = zip(clipped, variables)  # noqa: B905
    return _state_after(tf, Decaying(False, "Decaying").apply_gradients(pairs))


def subclasses_of_adam(tf):
    class Squaring(tf.train.AdamOptimizer):
        def _apply_sparse_shared(self, grad, var, indices, scatter_add):
            return super()._apply_sparse_shared(grad * grad, var, indices, scatter_add)

    class Plain(tf.train.AdamOptimizer):
        def _apply_sparse_shared(self, grad, var, indices, scatter_add):
            return scatter_add(var, indices, -self._lr_t * self._get_beta_accumulators()[0] * grad)

    steps = [
        kind(0.01).minimize(_model(tf, use_resource=use_resource))
        for kind in (Squaring, Plain)
        for use_resource in (False, True)
    ]
    return _state_after(tf, steps)


def clusters(tf):
    spec = tf.train.ClusterSpec({"ps": ["a:1", "b:1"], "worker": {0: "c:1", 2: "d:1"}})
    again = tf.train.ClusterSpec(spec.as_cluster_def())
    with tf.device(
        tf.train.replica_device_setter(cluster=spec, worker_device="/job:worker/task:2")
    ):
        variables = [tf.Variable(1.0) for _ in range(3)]
        total = tf.add_n(variables)
    return [
        (sorted(spec.jobs), spec.as_dict(), spec.job_tasks("worker"), spec.num_tasks("ps")),
        (again == spec, bool(tf.train.ClusterSpec({})), tf.train.replica_device_setter()),
        [v.device for v in (*variables, total)],
        _refusals(lambda: spec.task_address("ps", 2), lambda: tf.train.ClusterSpec([1])),
    ]
