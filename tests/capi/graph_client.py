"""A small client of the C API, for tests that build graphs through `lib`."""

import ctypes

import numpy as np

from plait._src.formats.schema import message_class

FLOAT, DOUBLE, INT32, STRING, INT64, BOOL, RESOURCE = 1, 2, 3, 7, 9, 10, 20
NUMPY = {FLOAT: np.float32, DOUBLE: np.float64, INT32: np.int32, INT64: np.int64, BOOL: np.bool_}


class Failure(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code, self.message = code, message


class Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_size_t), ("free", ctypes.c_void_p))


def array(kind, values):
    return (kind * len(values))(*values)


def value(**fields):
    return message_class("AttrValue")(**fields)


def shape(*sizes):
    return {"dim": [{"size": size} for size in sizes]}


class Client:
    def __init__(self, lib):
        self.lib, self.status, self.graph = lib, lib.TF_NewStatus(), lib.TF_NewGraph()

    def close(self):
        self.lib.TF_DeleteGraph(self.graph)
        self.lib.TF_DeleteStatus(self.status)

    def check(self):
        if code := self.lib.TF_GetCode(self.status):
            raise Failure(code, self.lib.TF_Message(self.status).decode())

    def call(self, name, *arguments):
        """Calls a function whose last argument is the status."""
        self.lib.TF_SetStatus(self.status, 0, b"")
        result = getattr(self.lib, f"TF_{name}")(*arguments, self.status)
        self.check()
        return result

    def port(self, item):
        return self.lib.Port(*item) if isinstance(item, tuple) else self.lib.Port(item, 0)

    def ports(self, items):
        return array(self.lib.Port, [self.port(item) for item in items])

    def describe(self, op, name, *inputs, controls=(), **attributes):
        description = self.lib.TF_NewOperation(self.graph, op.encode(), name.encode())
        for item in inputs:
            if isinstance(item, list):
                self.lib.TF_AddInputList(description, self.ports(item), len(item))
            else:
                self.lib.TF_AddInput(description, self.port(item))
        for control in controls:
            self.lib.TF_AddControlInput(description, control)
        for key, proto in attributes.items():
            data = proto.SerializeToString()
            self.call("SetAttrValueProto", description, key.encode(), data, len(data))
        return description

    def finish(self, description):
        return self.call("FinishOperation", description)

    def add(self, op, name, *inputs, **attributes):
        return self.finish(self.describe(op, name, *inputs, **attributes))

    def placeholder(self, name, *sizes, dtype=FLOAT):
        return self.add(
            "Placeholder", name, dtype=value(type=dtype), shape=value(shape=shape(*sizes))
        )

    def tensor(self, values, dtype=FLOAT):
        values = np.asarray(values, NUMPY[dtype])
        sizes = array(ctypes.c_int64, values.shape)
        tensor = self.lib.TF_AllocateTensor(dtype, sizes, values.ndim, values.nbytes)
        ctypes.memmove(self.lib.TF_TensorData(tensor), values.tobytes(), values.nbytes)
        return tensor

    def take(self, tensor):
        """The tensor's values. It is deleted."""
        lib = self.lib
        data = ctypes.string_at(lib.TF_TensorData(tensor), lib.TF_TensorByteSize(tensor))
        sizes = [lib.TF_Dim(tensor, axis) for axis in range(lib.TF_NumDims(tensor))]
        values = np.frombuffer(data, NUMPY[lib.TF_TensorType(tensor)]).reshape(sizes)
        lib.TF_DeleteTensor(tensor)
        return values.tolist()

    def constant(self, name, values, dtype=FLOAT):
        description = self.describe("Const", name, dtype=value(type=dtype))
        tensor = self.tensor(values, dtype)
        self.call("SetAttrTensor", description, b"value", tensor)
        self.lib.TF_DeleteTensor(tensor)
        return self.finish(description)

    def message(self, kind, function, *arguments):
        """What a function writes to a buffer."""
        buffer = self.lib.TF_NewBuffer()
        try:
            self.call(function, *arguments, buffer)
            fields = Buffer.from_address(buffer)
            return message_class(kind).FromString(ctypes.string_at(fields.data, fields.length))
        finally:
            self.lib.TF_DeleteBuffer(buffer)

    def name(self, operation):
        return self.lib.TF_OperationName(operation).decode()

    def names(self):
        position, names = ctypes.c_size_t(), []
        while operation := self.lib.TF_GraphNextOperation(self.graph, ctypes.byref(position)):
            names.append(self.name(operation))
        return names

    def shape(self, item):
        rank = self.call("GraphGetTensorNumDims", self.graph, self.port(item))
        sizes = array(ctypes.c_int64, [0] * rank)
        self.call("GraphGetTensorShape", self.graph, self.port(item), sizes, rank)
        return None if rank < 0 else list(sizes)

    def run(self, fetches, feeds=None):
        feeds, options = feeds or {}, self.lib.TF_NewSessionOptions()
        session = self.call("NewSession", self.graph, options)
        given = array(ctypes.c_void_p, [self.tensor(values) for values in feeds.values()])
        results = array(ctypes.c_void_p, [None] * len(fetches))
        try:
            inputs = self.ports(list(feeds)), given, len(feeds)
            outputs = self.ports(fetches), results, len(fetches)
            self.call("SessionRun", session, None, *inputs, *outputs, None, 0, None)
        finally:
            for tensor in given:
                self.lib.TF_DeleteTensor(tensor)
            self.call("DeleteSession", session)
            self.lib.TF_DeleteSessionOptions(options)
        return [self.take(tensor) for tensor in results]
