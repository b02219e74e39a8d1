"""Lists TensorFlow's public names, a module to a line. To renew the stored list:

PYTHON_WITH_TENSORFLOW tools/tensorflow_names.py > tools/tensorflow_names.txt
"""

from types import ModuleType

import tensorflow as tf

# These are Keras, which is a library of its own, or private, or not listed name by name.
SKIPPED = ("compat", "dtensor", "keras", "losses", "metrics", "raw_ops", "security", "tools")


def show(path, holder):
    members = {name: getattr(holder, name, None) for name in dir(holder) if name[0] != "_"}
    modules = {name: x for name, x in members.items() if isinstance(x, ModuleType)}
    if names := sorted(members.keys() - modules.keys()):
        print(path, *names)
    for name, module in modules.items():
        is_public = module.__name__.endswith(f"{path[2:]}.{name}") or "keras." in module.__name__
        if is_public and not (path == "tf" and name in SKIPPED):
            show(f"{path}.{name}", module)


show("tf", tf)
show("tf.data.Dataset", tf.data.Dataset)
