"""`contrib.training.HParams`: named, typed settings that text can override."""

from __future__ import annotations

import json
import numbers
import re
from collections.abc import Mapping
from typing import Any

_ASSIGNMENT = re.compile(
    r"\s*(?P<name>[a-zA-Z][\w.]*)(?:\[\s*(?P<index>\d+)\s*\])?\s*=\s*"
    r"(?:\[(?P<items>[^\]]*)\]|(?P<item>[^,\[]*))(?:,\s*|$)"
)


def _parsed(name: str, kind: Any, text: str) -> Any:
    try:
        if kind is not bool:
            return kind(text)
        return text in ("true", "True") or (text not in ("false", "False") and bool(int(text)))
    except (TypeError, ValueError):
        raise ValueError(
            f"Could not parse hparam '{name}' of type '{kind.__name__}' with value '{text}'."
        ) from None


def parse_values(
    values: str, type_map: Mapping[str, Any], ignore_unknown: bool = False
) -> dict[str, Any]:
    """The settings in text such as `a=1,b=[2,3],c[0]=4`. Indexed ones come as dictionaries."""
    found: dict[str, Any] = {}
    position = 0
    while position < len(values):
        match = _ASSIGNMENT.match(values, position)
        if match is None:
            raise ValueError(f"Malformed hyperparameter value: {values[position:]}")
        position = match.end()
        name, index, items, item = match.group("name", "index", "items", "item")
        if name not in type_map:
            if ignore_unknown:
                continue
            raise ValueError(f"Unknown hyperparameter type for {name}")
        if items is None:
            value = _parsed(name, type_map[name], item)
        elif index is None:
            value = [_parsed(name, type_map[name], each) for each in re.findall("[^ ,]+", items)]
        else:
            raise ValueError(f"A list cannot be assigned to {name}[{index}].")
        holder = found if index is None else found.setdefault(name, {})
        key: Any = name if index is None else int(index)
        if not isinstance(holder, dict) or key in holder:
            raise ValueError(f"Multiple assignments to variable '{name}' in {values}")
        holder[key] = value
    return found


def _converted(name: str, kind: Any, value: Any) -> Any:
    """`value` as a `kind`, if it loses nothing by that."""
    if kind is type(None):
        return value
    if issubclass(kind, bool) or isinstance(value, bool):
        fits = issubclass(kind, bool) and isinstance(value, bool)
    elif issubclass(kind, (str, bytes)):
        fits = isinstance(value, (str, bytes))
    elif issubclass(kind, numbers.Number):
        fits = isinstance(
            value, numbers.Integral if issubclass(kind, numbers.Integral) else numbers.Number
        )
    else:
        fits = True
    if not fits:
        raise ValueError(f"Could not cast hparam '{name}' of type '{kind}' from value {value!r}")
    return value if type(value) is kind else kind(value)


def _without_functions(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_functions(item) for key, item in value.items() if not callable(item)}
    if isinstance(value, list):
        return [_without_functions(item) for item in value if not callable(item)]
    return value


class HParams:
    """Settings as attributes. Each keeps the type of its first value, and stays a list or not."""

    def __init__(self, hparam_def: Any = None, model_structure: Any = None, **kwargs: Any) -> None:
        if hparam_def:
            raise NotImplementedError("plait has no HParamDef messages: use `parse_json`.")
        # Programs read this table of TensorFlow's: the type of each, and whether it is a list.
        self._hparam_types: dict[str, tuple[Any, bool]] = {}
        self._model_structure = model_structure
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        """Add a setting."""
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        is_list = isinstance(value, (list, tuple))
        if is_list and not value:
            raise ValueError(f"Multi-valued hyperparameters cannot be empty: {name}")
        self._hparam_types[name] = type(value[0] if is_list else value), is_list
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        """Change a setting to another value of its type."""
        kind, is_list = self._hparam_types[name]
        if isinstance(value, list) != is_list:
            raise ValueError(f"Must {'' if is_list else 'not '}pass a list for the setting {name}.")
        items = [_converted(name, kind, item) for item in (value if is_list else [value])]
        setattr(self, name, items if is_list else items[0])

    def del_hparam(self, name: str) -> None:
        """Remove a setting, if it exists."""
        if self._hparam_types.pop(name, None):
            delattr(self, name)

    def parse(self, values: str) -> HParams:
        """Override settings from text such as `rate=0.1,sizes=[2,3]`."""
        kinds = {name: kind for name, (kind, _) in self._hparam_types.items()}
        return self.override_from_dict(parse_values(values, kinds))

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> HParams:
        """`set_hparam` for each item."""
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def set_from_map(self, values_map: Mapping[str, Any]) -> HParams:
        """The older name of `override_from_dict`."""
        return self.override_from_dict(values_map)

    def parse_json(self, values_json: str) -> HParams:
        """Override settings from a JSON object."""
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: Any = None, separators: Any = None, sort_keys: bool = False) -> str:
        """The settings as a JSON object, less those that are functions."""
        plain = _without_functions(self.values())
        return json.dumps(plain, indent=indent, separators=separators, sort_keys=sort_keys)

    def values(self) -> dict[str, Any]:
        """The settings, by name."""
        return {name: getattr(self, name) for name in self._hparam_types}

    def get(self, key: str, default: Any = None) -> Any:
        """A setting, or `default`, which must be of its type."""
        if key not in self:
            return default
        if default is not None:
            kind, is_list = self._hparam_types[key]
            if isinstance(default, list) != is_list:
                raise ValueError(f"Hparam '{key}' is incompatible with default={default}")
            for item in default if is_list else [default]:
                _converted(key, kind, item)
        return getattr(self, key)

    def set_model_structure(self, model_structure: Any) -> None:
        self._model_structure = model_structure

    def get_model_structure(self) -> Any:
        return self._model_structure

    def __contains__(self, key: str) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"
