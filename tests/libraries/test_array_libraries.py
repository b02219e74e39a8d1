import json
from pathlib import Path

import pytest

from tests.commands import output_of


@pytest.mark.parametrize("program", ["uses_einops.py", "uses_eagerpy.py"])
def test_library_gives_what_it_gives_on_numpy(program):
    result = json.loads(output_of("python", Path(__file__).with_name(program)))
    assert result["faults"] == {}
    assert result["runs"] > 50 and result["functions"] > 10
