"""Names a test's parameters by their values, where pytest names them by their place in a list.

Otherwise `dtype1` would be another test as soon as a change inserts a dtype ahead of it.
"""

import dataclasses
import enum
import hashlib
import re
from typing import Any

_LONGEST = 60


class _NoStableNameError(Exception):
    pass


def _spell(value: Any) -> str:
    """A float may be a tolerance, and a test must keep its name when that is edited."""
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, int | str):
        return ascii(value)
    if isinstance(value, tuple | list):
        return f"({','.join(map(_spell, value))})"
    if isinstance(value, dict):
        items = (
            f"{key if isinstance(key, str) else _spell(key)}={_spell(one)}" for key, one in value.items()
        )
        return f"({','.join(items)})"
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _spell({field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)})
    if isinstance(value, type):
        return value.__name__
    if any(kind.__name__ in ("dtype", "device") for kind in type(value).__mro__):
        return str(value).removeprefix("torch.")
    raise _NoStableNameError


def with_values(name: str, parameters: dict[str, Any], top: str) -> str:
    """`test_a[dtype1-shape0]` becomes `test_a[float16-(8,64)]`. Paths count from the checkout's `top`."""

    def replace(match: re.Match[str]) -> str:
        try:
            text = _spell(parameters[match[1]]).replace(top, ".")
        except _NoStableNameError:
            return match[0]
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 9]}~{digest}"

    if not parameters:
        return name
    names = "|".join(map(re.escape, parameters))
    return re.sub(rf"(?<=[-[])({names})\d+(?=[]-])", replace, name)
