"""What a trace says about itself, and the protocols by which arguments describe themselves."""

import collections
import dataclasses

import pytest

import plait as tf

Pair = collections.namedtuple("Pair", "left right")
SCALAR = "TensorSpec(shape=(), dtype=tf.float32, name=None)"


def test_arguments_without_tensors_may_be_left_out():
    f = tf.function(lambda x, power=1, *rest, sign: sign * x["a"] ** power)
    concrete = f.get_concrete_function({"a": tf.TensorSpec([])}, 3, "more", sign=-1)
    assert float(concrete({"a": 2.0})) == float(concrete(x={"a": 2.0}, power=3)) == -8
    for args, kwargs in [((), {}), (({"a": 2.0}, 1), {}), (({"a": 2.0},), {"other": 1})]:
        with pytest.raises(TypeError):
            concrete(*args, **kwargs)


def test_a_concrete_function_also_takes_its_tensors_flat():
    specs = [tf.TensorSpec([]), tf.TensorSpec([]), tf.TensorSpec([], name="scale")]
    concrete = tf.function(lambda p: (p[0] - p[1]) * p[2]).get_concrete_function(specs)
    one, two, five = map(tf.constant, (1.0, 2.0, 5.0))
    assert float(concrete(five, one, two)) == float(concrete(scale=two, p_1=one, p=five)) == 8
    with pytest.raises(tf.errors.InvalidArgumentError, match="`p_1`"):
        concrete(five, tf.constant(1), two)
    with pytest.raises(TypeError, match="`scale`"):
        concrete(five, one, tf.ones([2]))


def test_specs_are_named_by_their_paths():
    one = tf.constant(1.0)
    concrete = tf.function(lambda x, *more: 0).get_concrete_function({"k": [Pair(one, 2)]}, one)
    named = [tf.TensorSpec([], name=name) for name in ("x_k_0_left", "more_0")]
    assert concrete.structured_input_signature == (({"k": [Pair(named[0], 2)]}, named[1]), {})


def test_signatures_print():
    f = tf.function(lambda x, n=2: [x["a"], None])
    concrete = f.get_concrete_function({"a": tf.constant(1.0)})
    x, result = f"Dict[['a', {SCALAR}]]", f"List[{SCALAR}, Literal[None]]"
    assert str(concrete).splitlines() == [
        "ConcreteFunction Input Parameters:",
        f"  x (POSITIONAL_OR_KEYWORD): {x}",
        "  n (POSITIONAL_OR_KEYWORD): Literal[2]",
        "Output Type:",
        f"  {result}",
        "Captures:",
        "  None",
    ]
    f({"a": tf.constant(1.0)}, "s")
    assert f.pretty_printed_concrete_signatures(verbose=False).splitlines() == [
        f"(x: {x}, n: Literal[{n}]) -> {result}" for n in ("2", "'s'")
    ]
    assert isinstance(concrete, tf.types.experimental.ConcreteFunction)


@pytest.mark.parametrize("change", [lambda x: x["k"].append(1), lambda x: x.update(k=[])])
def test_changing_an_argument_is_refused(change):
    with pytest.raises(ValueError, match="changes its argument `x`"):
        tf.function(change)({"k": []})


def test_an_input_signature_that_is_too_long_is_refused_at_once():
    with pytest.raises(TypeError, match="more items"):
        tf.function(lambda x: x, input_signature=[tf.TensorSpec([])] * 2)


def test_a_method_equals_itself():
    class Model:
        @tf.function
        def run(self):
            return 1

    first, second = Model(), Model()
    assert first.run == first.run != second.run and first.run in {first.run}


@dataclasses.dataclass
class Masked:
    hidden: bool
    value: object

    def __tf_flatten__(self):
        return (self.hidden,), (self.value,)

    @classmethod
    def __tf_unflatten__(cls, metadata, components):
        return cls(*metadata, *components)


def test_a_class_may_flatten_itself():
    f = tf.function(lambda m: Masked(not m.hidden, m.value * (0 if m.hidden else 2)))
    results = [f(Masked(hidden, tf.constant(n))) for hidden, n in [(0, 1), (0, 2), (1, 3)]]
    assert tf.nest.map_structure(int, results) == [Masked(1, 2), Masked(1, 4), Masked(0, 0)]
    assert f.experimental_get_tracing_count() == 2
    with pytest.raises(TypeError, match="when traced"):
        f.get_concrete_function(Masked(0, tf.constant(1)))(Masked(1, tf.constant(1)))


@dataclasses.dataclass(frozen=True)
class AtMost(tf.types.experimental.TraceType):
    limit: int

    def is_subtype_of(self, other):
        return self.limit <= other.limit

    def most_specific_common_supertype(self, others):
        return max([self, *others], key=lambda x: x.limit)

    def placeholder_value(self, placeholder_context):
        return self.limit


def test_a_class_may_give_its_own_trace_type():
    class Budget:
        def __init__(self, limit):
            self.limit = limit

        def __tf_tracing_type__(self, context):
            return AtMost(self.limit)

    f = tf.function(lambda limit: limit)
    assert [int(f(Budget(n))) for n in (3, 3, 2, 5, 4, 1)] == [3, 3, 3, 5, 5, 3]
    assert f.experimental_get_tracing_count() == 2


def test_specs_of_values():
    slices = tf.IndexedSlices(tf.ones([1, 2]), tf.constant([0]), tf.constant([3, 2]))
    values = [[1.0, 2], slices, tf.TensorArray(tf.int32, 1), tf.SparseTensor([[0]], [1], [2])]
    specs = list(map(tf.type_spec_from_value, values))
    assert specs == [
        tf.TensorSpec([2]),
        tf.IndexedSlicesSpec([3, 2], tf.float32, tf.int32, tf.int32, [1]),
        tf.TensorArraySpec(None, tf.int32),
        tf.SparseTensorSpec([2], tf.int32),
    ]
    assert all(isinstance(spec, tf.TypeSpec) and spec.is_subtype_of(spec) for spec in specs)
    two, three = tf.TensorArraySpec([2]), tf.TensorArraySpec([3])
    assert two.most_specific_common_supertype([three]) == tf.TensorArraySpec([None])
    assert two.most_specific_common_supertype([specs[2]]) is None
    with pytest.raises(TypeError, match="No TypeSpec"):
        tf.type_spec_from_value(object())


def test_composite_specs_serve_in_input_signatures():
    specs = [tf.IndexedSlicesSpec([None, 2], indices_dtype=tf.int32), tf.TensorArraySpec([2])]
    f = tf.function(lambda s, a: tf.reduce_sum(s.values, 0) + a.read(0), input_signature=specs)
    array = tf.TensorArray(tf.float32, 1).write(0, [10.0, 20.0])
    for rows in (1, 3):
        slices = tf.IndexedSlices(tf.ones([rows, 2]), tf.range(rows))
        assert f(slices, array).numpy().tolist() == [10 + rows, 20 + rows]
    assert f.experimental_get_tracing_count() == 1
    with pytest.raises(TypeError, match="must fit TensorArraySpec"):
        f(slices, tf.TensorArray(tf.int32, 1))
