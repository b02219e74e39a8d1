import ctypes

import pytest

from tests.capi.graph_client import Client, Failure, array
from tests.commands import ROOT

MODEL = bytes(ROOT / "tests/saving/stored/tensorflow_session_model")


@pytest.fixture
def client(lib):
    client = Client(lib)
    client.options = lib.TF_NewSessionOptions()
    yield client
    lib.TF_DeleteSessionOptions(client.options)
    client.close()


def arguments(client, folder=MODEL, tag=b"serve"):
    return client.options, None, folder, array(ctypes.c_char_p, [tag]), 1, client.graph


def test_a_loaded_session_has_its_variables(client, lib):
    session = client.call("LoadSessionFromSavedModel", *arguments(client), None)
    x, y = [client.ports([lib.TF_GraphOperationByName(client.graph, n)]) for n in (b"x", b"y")]
    given = array(ctypes.c_void_p, [client.tensor([[3, 4]])])
    results = array(ctypes.c_void_p, [None])
    client.call("SessionRun", session, None, x, given, 1, y, results, 1, None, 0, None)
    assert client.take(results[0]) == [[11]]
    lib.TF_DeleteTensor(given[0])
    client.call("DeleteSession", session)


def test_a_failure_leaves_the_graph_empty(client, tmp_path):
    (tmp_path / "saved_model.pb").symlink_to(MODEL.decode() + "/saved_model.pb")
    for wrong in ({"tag": b"train"}, {"folder": bytes(tmp_path / "absent")}):
        with pytest.raises(Failure, match=r"^5: "):
            client.call("LoadSessionFromSavedModel", *arguments(client, **wrong), None)
    with pytest.raises(Failure, match="checkpoint"):
        client.call("LoadSessionFromSavedModel", *arguments(client, bytes(tmp_path)), None)
    assert client.names() == []
    meta_graph = client.message("MetaGraphDef", "LoadSessionFromSavedModel", *arguments(client))
    assert meta_graph.signature_def["serving_default"].inputs["rows"].name == "x:0"
