"""Names a test's parameters by their values, where pytest names them by their place in a list.

Otherwise `dtype1` would be another test as soon as a change inserts a dtype ahead of it.
"""

import enum
import hashlib
import re
from typing import Any

_LONGEST = 60


class _NoStableNameError(Exception):
    pass


def _spell(value: Any) -> str:
    """Not for what an edit or a run may change in the same test: a float, a path, a dictionary of options."""
    if isinstance(value, enum.Enum):
        value = value.name
    if value is None or isinstance(value, int) or (isinstance(value, str) and value.isidentifier()):
        return str(value)
    if isinstance(value, tuple | list):
        return f"({','.join(map(_spell, value))})"
    if isinstance(value, type):
        return value.__name__
    if any(kind.__name__ in ("dtype", "device") for kind in type(value).__mro__):
        return str(value).removeprefix("torch.")
    raise _NoStableNameError


def with_values(name: str, parameters: dict[str, Any]) -> str:
    """`test_a[dtype1-shape0]` becomes `test_a[float16-(8,64)]`."""

    def replace(match: re.Match[str]) -> str:
        try:
            text = _spell(parameters[match[1]])
        except (_NoStableNameError, RecursionError):
            return match[0]
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 9]}~{digest}"

    if not parameters:
        return name
    names = "|".join(map(re.escape, parameters))
    return re.sub(rf"(?<=[-[])({names})\d+(?=[]-])", replace, name)
