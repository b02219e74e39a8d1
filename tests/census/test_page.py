import subprocess
import sys

from tests.commands import ROOT


def test_the_compatibility_page_is_up_to_date():
    # In a process of its own, since other tests register ops.
    code = "from tools.compatibility import PAGE, page; exit(PAGE.read_text() != page())"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0, (
        "Run `make docs`."
    )
