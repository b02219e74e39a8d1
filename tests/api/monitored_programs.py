"""Supervisors, monitored sessions and hooks. See `loop_programs.py`."""

import glob
import os

from tests.api.update_programs import _refusals


def _counter(tf):
    """A step that halves a variable, and the loss before it."""
    x = tf.Variable(8.0, name="x")
    loss = tf.square(x, name="loss")
    tf.summary.scalar("square", loss)
    step = tf.train.get_or_create_global_step()
    with tf.control_dependencies([loss]):
        return tf.train.GradientDescentOptimizer(0.25).minimize(loss, step), loss


def _files():
    return sorted(name for name in os.listdir("logs") if not name.startswith("events"))


def _events(tf):
    tf.summary.FileWriterCache.clear()
    paths = sorted(glob.glob("logs/events*"))
    events = [event for path in paths for event in tf.train.summary_iterator(path)]
    statuses = [(e.step, e.session_log.status) for e in events if e.HasField("session_log")]
    return statuses, [value.tag for event in events for value in event.summary.value]


def _recorder(tf, calls, fetches=None):
    class Recorder(tf.train.SessionRunHook):
        def begin(self):
            calls.append("begin")

        def after_create_session(self, session, coord):
            calls.append(("created", session.graph.finalized, coord.should_stop()))

        def before_run(self, run_context):
            calls.append("before")
            return tf.train.SessionRunArgs(fetches)

        def after_run(self, run_context, run_values):
            calls.append(("after", run_values.results))

        def end(self, session):
            calls.append("end")

    return Recorder()


def training_session_saves_and_resumes(tf):
    seen = []
    for last in (5, 7):
        with tf.Graph().as_default():
            train, loss = _counter(tf)
            with tf.train.MonitoredTrainingSession(
                checkpoint_dir="logs",
                hooks=[tf.train.StopAtStepHook(last_step=last), tf.train.NanTensorHook(loss)],
                save_checkpoint_steps=3,
                save_summaries_steps=None,
                log_step_count_steps=None,
            ) as session:
                while not session.should_stop():
                    seen.append(session.run([train, loss])[1])
    return seen, _files(), _events(tf)


def summaries_and_listeners(tf):
    calls, (train, _) = [], _counter(tf)

    class Listener(tf.train.CheckpointSaverListener):
        def after_save(self, session, global_step_value):
            calls.append(global_step_value)
            return global_step_value >= 4

        def end(self, session, global_step_value):
            calls.append(("end", global_step_value))

    hooks = [
        tf.train.SummarySaverHook(2, output_dir="logs", summary_op=tf.summary.merge_all()),
        tf.train.CheckpointSaverHook("logs", save_steps=4, listeners=[Listener()]),
    ]
    with tf.train.SingularMonitoredSession(hooks) as session:
        while not session.should_stop():
            session.run(train)
    return calls, _files(), _events(tf)


def order_of_hooks(tf):
    calls, x = [], tf.placeholder(tf.int32, [])
    final = tf.train.FinalOpsHook(x + 5, {x: 1})
    hooks = [_recorder(tf, calls, {"twice": x * 2}), tf.train.FeedFnHook(lambda: {x: 3}), final]
    with tf.train.MonitoredSession(hooks=hooks) as session:
        calls.append(session.run({"x": [x]}))
        calls.append(_refusals(lambda: session.run(x, {x: 1}), lambda: tf.constant(1)))
    calls.append((session.should_stop(), tf.get_default_graph().finalized, final.final_ops_values))
    return list(calls), _refusals(session.close)


def end_of_input_ends_the_block(tf):
    item = tf.train.batch([tf.train.range_input_producer(5, 1, shuffle=False).dequeue()], 2)
    other = tf.data.make_one_shot_iterator(tf.data.Dataset.range(2)).get_next()
    seen = []
    for fetch in (item, other):
        with tf.train.MonitoredSession(hooks=[_recorder(tf, seen)]) as session:
            while True:
                seen.append(session.run(fetch))
    return seen


def failures(tf):
    calls, bad = [], tf.sqrt(tf.Variable(-1.0))

    def fail():
        hooks = [_recorder(tf, calls), tf.train.NanTensorHook(bad)]
        with tf.train.MonitoredSession(hooks=hooks) as session:
            session.run([])

    names = _refusals(fail)
    with tf.train.MonitoredSession(hooks=[tf.train.NanTensorHook(bad, False)]) as session:
        session.run([])
        calls.append((session.should_stop(), _refusals(lambda: session.run([]))))
    return (
        calls,
        names,
        _refusals(
            tf.train.StopAtStepHook,
            tf.train.StopAtStepHook(1).begin,
            lambda: tf.train.LoggingTensorHook([bad]),
            lambda: tf.train.LoggingTensorHook([bad], 0),
            lambda: tf.train.SummarySaverHook(1),
            lambda: tf.train.CheckpointSaverHook("logs"),
            lambda: tf.train.Scaffold(copy_from_scaffold=1),
        ),
    )


def recovery_and_step_functions(tf):
    calls, count = [], tf.assign_add(tf.Variable(0), 1)

    def step(step_context):
        if len(calls) == 2:
            calls.append(step_context.session.run(count))
            raise tf.errors.AbortedError(None, None, "again")
        return step_context.run_with_hooks(count)

    with tf.train.MonitoredSession(hooks=[_recorder(tf, calls)]) as session:
        calls.append(session.run_step_fn(step))
        calls.append(_refusals(lambda: session.run_step_fn(lambda other: None)))
        calls.append(session._sess._sess._sess._sess is session._tf_sess())
        session.run_step_fn(lambda step_context: step_context.request_stop())
        calls.append("not reached")
    return calls


def logged_tensors(tf):
    logged, (train, _) = [], _counter(tf)
    hook = tf.train.LoggingTensorHook({"l": "loss"}, 2, at_end=True, formatter=logged.append)
    with tf.train.MonitoredTrainingSession(hooks=[hook, tf.train.StopAtStepHook(3)]) as session:
        while not session.should_stop():
            session.run(train)
    return logged


def scaffold_pieces(tf):
    start = tf.placeholder(tf.float32, [])
    x, local = tf.Variable(start), tf.Variable(2.0, collections=[tf.GraphKeys.LOCAL_VARIABLES])
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [3.0]), 0.0)
    total, double = x + local + table.lookup(tf.constant("a")), tf.assign(x, x * 2)
    scaffold = tf.train.Scaffold(
        init_feed_dict={start: 5}, init_fn=lambda scaffold, session: session.run(double)
    )
    with tf.train.MonitoredSession(tf.train.ChiefSessionCreator(scaffold)) as session:
        values = [session.run(total)]
        path = scaffold.saver.save(session._tf_sess(), "./model")
    creator = tf.train.ChiefSessionCreator(scaffold, checkpoint_filename_with_path=path)
    with tf.train.MonitoredSession(creator) as session:
        values.append(session.run(total))
    counts = [len(tf.get_collection(key)) for key in ("savers", "init_op", "ready_op")]
    return values, scaffold.summary_op, counts


def session_manager(tf):
    x, y = tf.Variable(1.0, name="x"), tf.Variable(2.0, name="y")
    saver, manager = (
        tf.train.Saver(),
        tf.train.SessionManager(None, tf.report_uninitialized_variables()),
    )
    names = _refusals(
        lambda: manager.prepare_session(""), lambda: manager.prepare_session("", x.initializer)
    )
    before = manager.recover_session("", saver, "logs")[1]
    saver.save(manager.prepare_session("", [x.initializer, y.initializer]), "logs/model")
    session, after = manager.recover_session("", saver, "logs")
    return names, before, after, session.run([x, y])


def supervisor_resumes(tf):
    seen = []

    def note_start(session):
        seen.append("fresh")

    for turn in range(2):
        with tf.Graph().as_default() as graph:
            train, loss = _counter(tf)
        supervisor = tf.train.Supervisor(
            graph,
            logdir="logs",
            save_model_secs=0,
            save_summaries_secs=0,
            init_fn=note_start,
        )
        with supervisor.managed_session() as session:
            seen += [session.run([train, loss])[1] for _ in range(2)]
            supervisor.summary_computed(session, session.run(supervisor.summary_op))
            supervisor.saver.save(session, supervisor.save_path, supervisor.global_step)
        seen.append((supervisor.should_stop(), graph.finalized))
        # TensorFlow overwrites an event file that is less than a second old.
        seen.append(None if turn else _events(tf))
    return seen, _files()


def supervisor_stops(tf):
    item = tf.train.range_input_producer(3, 1, shuffle=False).dequeue()
    seen, supervisor = [], tf.train.Supervisor()
    with supervisor.managed_session() as session:
        while True:
            seen.append(session.run(item))

    def fail():
        with supervisor.managed_session():
            raise KeyError

    def step(session, more):
        seen.append(session.run(item) + more)

    tf.train.basic_train_loop(supervisor, step, [10])
    return seen, _refusals(fail, lambda: supervisor.summary_computed(session, b""))
