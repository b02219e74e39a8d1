"""Run at start-up by every Python that has the launcher's `PYTHONPATH`.

That includes other environments and older Pythons, which must notice nothing.
"""

import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [_entry for _entry in sys.path if _entry != _folder]

_version, _, _prefix = os.environ.get("PLAIT_LAUNCHER", "").partition(":")
if _prefix == sys.prefix:
    from plait._src.cli.aliasing import install

    install(v1=_version == "1")
    # Removed, so that children do not report too.
    if os.environ.pop("PLAIT_LAUNCHER_PROFILES", None):
        from plait._src.cli.profile.report import report_at_exit

        report_at_exit()

# Python runs only the first sitecustomize on its path, so run the one that this file hides.
_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if getattr(_error, "name", "sitecustomize") != "sitecustomize":
        raise
    sys.modules["sitecustomize"] = _this
