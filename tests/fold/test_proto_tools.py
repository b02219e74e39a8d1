import importlib.util

import pytest
from google.protobuf import duration_pb2

import plait as tf
from plait._src.fold import proto_tools
from plait._src.fold.proto_tools import import_proto_file, serialized_message_to_tree

SHAPES = """syntax = "proto3";
package drawing;
import "lib/colours.proto";
import "google/protobuf/duration.proto";
message Shape {
  optional int32 sides = 1;
  map<string, Paint> paints = 2;
  Mood mood = 3;
  google.protobuf.Duration life = 4;
  oneof size { int32 width = 5; }
  enum Mood { CALM = 0; }
}
"""
COLOURS = 'syntax = "proto2"; package drawing; message Paint { required int32 coats = 1; }'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(proto_tools, "_source_tree", [])
    proto_tools.map_proto_source_tree_path("", tmp_path)
    return tmp_path


def test_a_file_from_windows_with_imports(folder):
    (folder / "shapes.proto").write_bytes(SHAPES.replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "else where").mkdir()
    (folder / "else where" / "colours.proto").write_text(COLOURS)
    proto_tools.map_proto_source_tree_path("lib", folder / "else where")
    import_proto_file("shapes.proto")
    import_proto_file("lib/colours.proto")
    data = b"\x12\x07\x0a\x01a\x12\x02\x08\x02\x18\x09\x28\x00"
    assert serialized_message_to_tree("drawing.Shape", data) == {
        "sides": None,
        "paints": [{"key": "a", "value": {"coats": 2}}],
        "mood": {"name": None, "index": None, "number": 9},
        "life": None,
        "width": 0,
        "size": "width",
    }
    with pytest.raises(ValueError, match="required fields: coats"):
        serialized_message_to_tree("drawing.Paint", b"")
    (folder / "again.proto").write_text(COLOURS)
    with pytest.raises(ValueError, match="clashes"):
        import_proto_file("again.proto")


@pytest.mark.parametrize(
    ("path", "message"),
    [("bad.proto", r"bad\.proto:1:"), ("absent.proto", "has mapped"), ("--help", "cannot be")],
)
def test_files_that_cannot_be_imported(folder, path, message):
    (folder / "bad.proto").write_text("message {")
    with pytest.raises(ValueError, match=message):
        import_proto_file(path)


def test_generated_modules_and_tensorflows_own_messages_need_no_file():
    data = duration_pb2.Duration(seconds=3).SerializeToString()
    assert serialized_message_to_tree("google.protobuf.Duration", data) == {
        "seconds": 3,
        "nanos": 0,
    }
    data = tf.compat.v1.NodeDef(name="x").SerializeToString()
    assert serialized_message_to_tree("tensorflow.NodeDef", data)["name"] == "x"
    with pytest.raises(ValueError, match="no message type"):
        serialized_message_to_tree("tensorflow.DataType", b"")


def test_without_the_compiler_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    import_proto_file("google/protobuf/duration.proto")
    with pytest.raises(ImportError, match=r"pip install 'plait\[protos]'"):
        import_proto_file("shapes.proto")
