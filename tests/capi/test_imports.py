"""Importing and exporting GraphDefs through the C library."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p

import pytest
from google.protobuf import text_format

from plait._src.formats.schema import message_class
from tests.commands import model_folder

INVALID_ARGUMENT, NOT_FOUND = 3, 5


def node(name, op, *inputs, more="", **attributes):
    parts = [f'input: "{text}"' for text in inputs]
    parts += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(parts)} {more} }}'


def placeholder(name, *sizes, dtype="DT_FLOAT"):
    shape = " ".join(f"dim {{ size: {size} }}" for size in sizes)
    return node(name, "Placeholder", dtype=f"type: {dtype}", shape=f"shape {{ {shape} }}")


FLOAT = "type: DT_FLOAT"
X, Y = placeholder("x", 2), node("y", "Neg", "x", T=FLOAT)
IDLE = node("idle", "NoOp")


def serialized(*nodes, versions="producer: 1000"):
    text = " ".join(nodes) + f" versions {{ {versions} }}"
    return text_format.Parse(text, message_class("GraphDef")()).SerializeToString()


class Client:
    """One graph, with the options and the status for its next import."""

    def __init__(self, lib):
        self.lib, self.graph, self.status = lib, lib.TF_NewGraph(), lib.TF_NewStatus()
        self.options = lib.TF_NewImportGraphDefOptions()

    def option(self, name, *arguments):
        getattr(self.lib, f"TF_ImportGraphDefOptions{name}")(self.options, *arguments)

    def call(self, function, data, *more):
        buffer = self.lib.TF_NewBufferFromString(data, len(data))
        result = function(self.graph, buffer, self.options, *more, self.status)
        self.lib.TF_DeleteBuffer(buffer)
        self.lib.TF_DeleteImportGraphDefOptions(self.options)
        self.options = self.lib.TF_NewImportGraphDefOptions()
        return result

    def load(self, *nodes, data=None):
        self.call(self.lib.TF_GraphImportGraphDef, serialized(*nodes) if data is None else data)
        return self.lib.TF_GetCode(self.status)

    def __getitem__(self, name):
        return self.lib.TF_GraphOperationByName(self.graph, name.encode())

    def port(self, name, index=0):
        return self.lib.Port(self[name], index)

    def rank(self, name):
        return self.lib.TF_GraphGetTensorNumDims(self.graph, self.port(name), self.status)

    def read(self, function, kind):
        buffer = self.lib.TF_NewBuffer()
        function(self.graph, buffer, self.status)
        assert self.lib.TF_GetCode(self.status) == 0, self.lib.TF_Message(self.status)
        data = ctypes.string_at(*(c_size_t * 2).from_address(buffer))
        self.lib.TF_DeleteBuffer(buffer)
        return message_class(kind).FromString(data)

    def export(self):
        return self.read(self.lib.TF_GraphToGraphDef, "GraphDef")

    def inputs(self):
        return {item.name: list(item.input) for item in self.export().node}


@pytest.fixture
def client(lib):
    client = Client(lib)
    assert client.load(X, Y, IDLE) == 0
    return client


def test_a_prefix_and_a_default_device(client):
    client.option("SetPrefix", b"copy")
    client.option("SetDefaultDevice", b"/cpu:0")
    pinned = node(
        "y", "Neg", "x", T=FLOAT, _class='list { s: "loc:@x" }', more='device: "/device:GPU:0"'
    )
    assert client.load(pinned, X) == 0
    nodes = {item.name: item for item in client.export().node}
    assert nodes["copy/y"].input == ["copy/x"]
    assert nodes["copy/y"].attr["_class"].list.s == [b"loc:@copy/x"]
    assert [nodes[name].device for name in ("x", "copy/x", "copy/y")] == [
        "",
        "/cpu:0",
        "/device:GPU:0",
    ]


def test_unique_names(client):
    client.option("SetUniquifyNames", 1)
    assert client.load(X, Y, placeholder("Y"), placeholder("other")) == 0
    client.option("SetUniquifyNames", 1)
    assert client.load(X, Y) == 0
    inputs = client.inputs()
    assert (inputs["y_1"], inputs["y_2"]) == (["x_1"], ["x_2"])
    assert {"Y", "other"} < inputs.keys()


def test_a_unique_prefix(client):
    for prefix in (b"x", b"a", b"a/", b"a"):
        client.option("SetPrefix", prefix)
        client.option("SetUniquifyPrefix", 1)
        assert client.load(IDLE) == 0
    assert {"x_1/idle", "a/idle", "a_1/idle", "a_2/idle"} < client.inputs().keys()


def test_mappings_and_control_dependencies(client):
    client.option("AddInputMapping", b"a", 0, client.port("y"))
    client.option("AddInputMapping", b"absent", 3, client.port("x"))
    client.option("RemapControlDependency", b"first", client["x"])
    client.option("AddControlDependency", client["idle"])
    nodes = [
        placeholder("a"),
        node("first", "NoOp"),
        node("b", "Add", "a", "absent:3", T=FLOAT),
        node("c", "Neg", "b", "^first", T=FLOAT),
    ]
    assert client.load(*nodes) == 0
    inputs = client.inputs()
    assert inputs["a"] == inputs["first"] == ["^idle"]
    assert (inputs["b"], inputs["c"]) == (["y", "x", "^idle"], ["b", "^x"])
    assert client.rank("c") == 1


def test_results(client, lib):
    client.option("SetPrefix", b"p")
    for name, index in [(b"x", 0), (b"idle", 0), (b"fake", 2), (b"y", 1)]:
        client.option("AddInputMapping", name, index, client.port("y"))
    for name in (b"y", b"x"):
        client.option("AddReturnOutput", name, 0)
    client.option("AddReturnOperation", b"x")
    assert lib.TF_ImportGraphDefOptionsNumReturnOutputs(client.options) == 2
    assert lib.TF_ImportGraphDefOptionsNumReturnOperations(client.options) == 1
    results = client.call(lib.TF_GraphImportGraphDefWithResults, serialized(X, Y, IDLE))
    count, outputs, operations = c_int(), ctypes.POINTER(lib.Port)(), ctypes.POINTER(c_void_p)()
    lib.TF_ImportGraphDefResultsReturnOutputs(results, byref(count), byref(outputs))
    assert [port.oper for port in outputs[: count.value]] == [client["p/y"], client["y"]]
    lib.TF_ImportGraphDefResultsReturnOperations(results, byref(count), byref(operations))
    assert operations[: count.value] == [client["p/x"]]
    names, indices = ctypes.POINTER(c_char_p)(), ctypes.POINTER(c_int)()
    lib.TF_ImportGraphDefResultsMissingUnusedInputMappings(
        results, byref(count), byref(names), byref(indices)
    )
    assert names[: count.value] == [b"fake", b"idle", b"y"]
    assert indices[: count.value] == [2, 0, 1]
    lib.TF_DeleteImportGraphDefResults(results)


@pytest.mark.parametrize(("count", "code"), [(1, 0), (2, INVALID_ARGUMENT)])
def test_return_outputs(client, lib, count, code):
    client.option("AddReturnOutput", b"a", 0)
    outputs = (lib.Port * 2)()
    data = serialized(placeholder("a"))
    client.call(lib.TF_GraphImportGraphDefWithReturnOutputs, data, outputs, count)
    assert (lib.TF_GetCode(client.status), outputs[0].oper) == (code, client["a"])
    assert bool(client["a"]) == (code == 0)


A = placeholder("a", 2)
BAD_FILES = {
    "noise": b"\xff\xfe not a graph",
    "truncated": serialized(A)[:-9],
    "name in use": serialized(A, X),
    "name twice": serialized(A, A),
    "invalid name": serialized(A, placeholder("b c")),
    "no op": serialized(A, node("b", "")),
    "missing input": serialized(A, node("b", "Neg", "c", T=FLOAT)),
    "missing output": serialized(A, node("b", "Neg", "a:1", T=FLOAT)),
    "too many inputs": serialized(A, node("b", "Neg", "a", "a", T=FLOAT)),
    "early control": serialized(A, node("b", "Neg", "^a", "a", T=FLOAT)),
    "cycle": serialized(A, node("b", "Neg", "b", T=FLOAT)),
    "wrong type": serialized(A, node("b", "Neg", "a", T="type: DT_INT32")),
    "wrong kind": serialized(A, node("b", "Placeholder", dtype="i: 1")),
    "missing attribute": serialized(A, node("b", "Placeholder")),
    "clashing shapes": serialized(A, placeholder("b", 3), node("c", "Add", "a", "b", T=FLOAT)),
    "unknown colocation": serialized(A, node("b", "NoOp", _class='list { s: "loc:@c" }')),
    "too new": serialized(A, versions="producer: 99999 min_consumer: 99999"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_changes_nothing(client, lib, case):
    before = client.export()
    assert client.load(data=BAD_FILES[case]) == INVALID_ARGUMENT
    assert lib.TF_Message(client.status)
    assert client.export() == before
    assert client.load(A) == 0 and client["a"]


BAD_OPTIONS = {
    "prefix": lambda client: ("SetPrefix", b"_a b"),
    "missing output": lambda client: ("AddReturnOutput", b"c", 0),
    "output out of range": lambda client: ("AddReturnOutput", b"a", 1),
    "missing operation": lambda client: ("AddReturnOperation", b"c"),
    "control for tensor": lambda client: ("AddInputMapping", b"a", 0, client.port("x", -1)),
    "mapping of another type": lambda client: ("AddInputMapping", b"a", 0, client.port("x")),
}


@pytest.mark.parametrize("case", BAD_OPTIONS)
def test_a_bad_option_changes_nothing(client, case):
    before = client.export()
    client.option(*BAD_OPTIONS[case](client))
    nodes = placeholder("a", dtype="DT_INT32"), node("b", "Neg", "a", T="type: DT_INT32")
    assert client.load(*nodes) == INVALID_ARGUMENT
    assert client.export() == before


def test_a_prefix_in_use_makes_no_duplicates(client):
    for nodes, code in [([X], 0), ([IDLE], 0), ([A, X], INVALID_ARGUMENT)]:
        client.option("SetPrefix", b"p")
        assert client.load(*nodes) == code
    assert not client["p/a"]


def test_a_null_string_and_a_foreign_operation_fail_the_import(client, lib):
    client.option("SetPrefix", None)
    assert client.load(A) == INVALID_ARGUMENT
    other = Client(lib)
    other.option("AddControlDependency", client["idle"])
    assert other.load(A) == INVALID_ARGUMENT


def test_an_empty_file_adds_nothing(client):
    assert client.load(data=b"") == 0
    assert len(client.export().node) == 3


def test_only_an_op_that_tensorflow_lacks_is_refused(client):
    assert client.load(A, node("b", "NoSuchOp", "a")) == NOT_FOUND
    assert not client["a"]
    assert client.load(A, node("b", "Zeta", "a", "a", T=FLOAT), node("c", "Neg", "b", T=FLOAT)) == 0
    assert client.inputs()["b"] == ["a", "a"]


def test_an_op_that_plait_lacks_has_its_outputs(client, lib):
    nodes = placeholder("file", dtype="DT_STRING"), node("sound", "DecodeWav", "file")
    assert client.load(*nodes, node("save", "WriteFile", "file", "file")) == 0
    assert [lib.TF_OperationNumOutputs(client[name]) for name in ("sound", "save")] == [2, 0]
    assert [lib.TF_OperationOutputType(client.port("sound", i)) for i in (0, 1)] == [1, 3]


def test_a_graph_is_as_old_as_its_oldest_part(client, lib):
    assert client.load(data=serialized(A, versions="producer: 17 min_consumer: 3")) == 0
    versions = client.read(lib.TF_GraphVersions, "VersionDef")
    assert (versions.producer, versions.min_consumer) == (17, 3)
    assert client.export().versions == versions


def test_a_scalar_variable_keeps_its_rank(lib):
    first, second = Client(lib), Client(lib)
    scalar = {"dtype": FLOAT, "shape": "shape {}"}
    noted = node("noted", "Variable", **scalar, _output_shapes="list { shape {} }")
    assert first.load(node("bare", "Variable", **scalar), noted) == 0
    assert second.load(data=first.export().SerializeToString()) == 0
    assert (second.rank("bare"), second.rank("noted")) == (-1, 0)


def test_a_claimed_shape_is_not_exported(lib):
    first, second = Client(lib), Client(lib)
    assert first.load(node("a", "Placeholder", dtype=FLOAT)) == 0
    sizes = (ctypes.c_int64 * 2)(2, 3)
    lib.TF_GraphSetTensorShape(first.graph, first.port("a"), sizes, 2, first.status)
    assert second.load(data=first.export().SerializeToString()) == 0
    assert (first.rank("a"), second.rank("a")) == (2, -1)


def test_a_loop_of_version_1_is_exported_whole(client):
    nodes = [
        A,
        node("enter", "Enter", "a", T=FLOAT, frame_name='s: "frame"'),
        node("merge", "Merge", "enter", "next", T=FLOAT, N="i: 2"),
        node("next", "NextIteration", "merge", T=FLOAT),
    ]
    for _ in range(2):
        client.option("SetUniquifyNames", 1)
        assert client.load(*nodes) == 0
    assert client.inputs()["merge_1"] == ["enter_1", "next_1"]


FROZEN = ["espcn_x3/ESPCN_x3.pb", "kws_ds_cnn/DS_CNN_S.pb", "kws_lstm/LSTM_S.pb", "mtcnn/mtcnn.pb"]


@pytest.mark.parametrize("name", FROZEN)
def test_a_frozen_model_survives_export(lib, name):
    folder, file = name.split("/")
    data, first, second = (model_folder(folder) / file).read_bytes(), Client(lib), Client(lib)
    assert first.load(data=data) == 0, lib.TF_Message(first.status)
    exported = first.export()
    assert second.load(data=exported.SerializeToString()) == 0
    assert second.export() == exported
    original = message_class("GraphDef").FromString(data)
    assert {n.name: n.op for n in exported.node} == {n.name: n.op for n in original.node}
