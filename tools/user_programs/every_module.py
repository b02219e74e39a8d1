"""Imports each of plait's modules and public names, which must come from this environment."""

import importlib
import sys
from pathlib import Path

import plait

package = Path(plait.__file__).parent
assert package.is_relative_to(sys.prefix), package
for path in sorted(package.rglob("*.py")):
    if path.stem in ("__main__", "sitecustomize"):
        continue
    parts = path.relative_to(package.parent).with_suffix("").parts
    try:
        module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
        for name in getattr(module, "__all__", ()):
            getattr(module, name)
    except ImportError as error:
        # A module may need an extra, if it says which.
        if "pip install 'plait[" not in str(error):
            raise ImportError(f"{path} cannot be imported.") from error
print("imported")
