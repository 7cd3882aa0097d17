"""`tf.contrib.training.HParams`: named settings that keep the type of their first value."""

import json
import numbers
import re
from collections.abc import Mapping
from typing import Any

_ASSIGNMENT = re.compile(
    r"\s*(?P<name>[a-zA-Z][\w.]*)\s*=\s*(?:\[(?P<items>[^\]]*)\]|(?P<value>[^,\[]*))\s*(?:,|$)"
)
_TRUTHS = {"true": True, "True": True, "false": False, "False": False}


class HParams:
    def __init__(self, hparam_def: None = None, model_structure: Any = None, **kwargs: Any) -> None:
        if hparam_def is not None:
            raise ValueError("HParams cannot read an HParamDef here. Use parse_json instead.")
        self._hparam_types: dict[str, tuple[type, bool]] = {}
        self._model_structure = model_structure
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not None:
            raise ValueError(f"The hyperparameter name {name!r} is taken.")
        is_list = isinstance(value, list | tuple)
        if is_list and not value:
            raise ValueError(f"The hyperparameter {name!r} is an empty list, which has no type.")
        self._hparam_types[name] = (type(value[0] if is_list else value), is_list)
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        kind, is_list = self._hparam_types[name]
        if isinstance(value, list) != is_list:
            raise ValueError(f"{name} takes {'a list' if is_list else 'one value'}, not {value!r}.")
        cast = [_cast(name, kind, item) for item in (value if is_list else [value])]
        setattr(self, name, cast if is_list else cast[0])

    def del_hparam(self, name: str) -> None:
        if self._hparam_types.pop(name, None):
            delattr(self, name)

    def parse(self, values: str) -> "HParams":
        """Apply text such as `rate=0.1,sizes=[64,32]`."""
        changes: dict[str, Any] = {}
        position = 0
        while position < len(values):
            match = _ASSIGNMENT.match(values, position)
            if not match:
                raise ValueError(f"Expected name=value or name=[...] at {values[position:]!r}.")
            position, name = match.end(), match["name"]
            if name not in self._hparam_types or name in changes:
                raise ValueError(f"The hyperparameter {name!r} is unknown, or is set twice.")
            kind = self._hparam_types[name][0]
            if match["items"] is None:
                changes[name] = _read(kind, match["value"])
            else:
                items = filter(None, re.split("[ ,]", match["items"]))
                changes[name] = [_read(kind, item) for item in items]
        return self.override_from_dict(changes)

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> "HParams":
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    set_from_map = override_from_dict

    def parse_json(self, values_json: str) -> "HParams":
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: Any = None, separators: Any = None, sort_keys: bool = False) -> str:
        plain = {name: value for name, value in self.values().items() if not callable(value)}
        return json.dumps(plain, indent=indent, separators=separators, sort_keys=sort_keys)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._hparam_types}

    def get(self, key: str, default: Any = None) -> Any:
        return getattr(self, key) if key in self else default

    def set_model_structure(self, model_structure: Any) -> None:
        self._model_structure = model_structure

    def get_model_structure(self) -> Any:
        return self._model_structure

    def __contains__(self, key: str) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"HParams({sorted(self.values().items())})"


def _read(kind: type, text: str) -> Any:
    if kind is bool:
        return _TRUTHS[text] if text in _TRUTHS else bool(int(text))
    return kind(text)


def _cast(name: str, kind: type, value: Any) -> Any:
    if kind is type(None):
        return value
    families: tuple[Any, ...] = (bool, str | bytes, numbers.Integral, numbers.Number)
    family = next((family for family in families if issubclass(kind, family)), object)
    if not isinstance(value, family) or isinstance(value, bool) != (kind is bool):
        raise ValueError(f"{name} is of type {kind.__name__}, and cannot be set to {value!r}.")
    return value if isinstance(value, kind) else kind(value)
