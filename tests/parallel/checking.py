"""A rank's side of a test: run the `check_` functions of some modules, and write what failed.

Starting a job costs more than most checks do, so they share one.
"""

import importlib
import json
import os
import sys
import traceback
from pathlib import Path

import horovod.tensorflow as hvd


def main(modules, folder, *names):
    hvd.init()
    os.environ["JOB_FOLDER"] = folder
    outcomes = {}
    for module in modules.split(","):
        for name, check in vars(importlib.import_module(f"tests.parallel.{module}")).items():
            if name.startswith("check_") and (name in names or not names):
                try:
                    outcomes[name] = check()
                except Exception:
                    outcomes[name] = traceback.format_exc()
    Path(folder, f"{hvd.rank()}.json").write_text(json.dumps(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])
