"""`help` has something to show for every public function and class."""

import inspect
from types import ModuleType

import plait
from plait._src.api import unsupported

VAGUE = ["args", "kwargs"]


def public_callables():
    pending, seen = [plait], set()
    while pending:
        module = pending.pop()
        if module in seen or not module.__name__.startswith("plait"):
            continue
        seen.add(module)
        for name in dir(module):
            value = None if name.startswith("_") else getattr(module, name)
            if isinstance(value, ModuleType):
                pending.append(value)
            elif inspect.isroutine(value) or inspect.isclass(value):
                yield f"{module.__name__}.{name}", value


def is_ours(value):
    """Message classes are protobuf's work, and stand-ins take any arguments."""
    is_foreign = not str(value.__module__).startswith("plait") or hasattr(value, "DESCRIPTOR")
    return not is_foreign and not unsupported.is_stand_in(value)


def test_each_has_a_docstring_of_its_own():
    def is_documented(value):
        # Named tuples and data classes make one up from their fields.
        return value.__doc__ and not value.__doc__.startswith(f"{value.__name__}(")

    assert [name for name, x in public_callables() if is_ours(x) and not is_documented(x)] == []


def test_each_has_a_signature_that_names_its_arguments():
    def is_vague(value):
        # A class has the signature of its `__init__`, which may only pass its arguments up.
        if inspect.isclass(value) and not isinstance(value, type(plait.Variable)):
            own = [
                vars(base)["__init__"] for base in value.__mro__[:-1] if "__init__" in vars(base)
            ]
            is_plain = issubclass(value, Exception) or not own
            return not is_plain and all(map(is_vague, own))
        return [name for name in inspect.signature(value).parameters if name != "self"] == VAGUE

    assert [name for name, x in public_callables() if is_ours(x) and is_vague(x)] == []
