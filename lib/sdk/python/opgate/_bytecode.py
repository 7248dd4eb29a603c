"""Keeps the bytecode of installed packages where Python itself may not.

An installer such as uv leaves it out, and in a read-only or PYTHONDONTWRITEBYTECODE image every process would
compile PyTorch again, which takes seconds.
"""

import contextlib
import hashlib
import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from typing import Any

_PACKAGE_FOLDERS = ("/site-packages/", "/dist-packages/")


def install() -> None:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.path.join(caches, "opgate", "bytecode")
    plain_compile = SourceFileLoader.source_to_code

    def source_to_code(loader: Any, data: Any, path: Any, *arguments: Any, **options: Any) -> Any:
        is_installed = isinstance(path, str) and any(part in path for part in _PACKAGE_FOLDERS)
        is_plain = type(loader) is SourceFileLoader and isinstance(data, bytes) and not options
        if not is_installed or not is_plain or _python_keeps_it(path):
            return plain_compile(loader, data, path, *arguments, **options)
        # Named by the source's contents, an entry is never out of date.
        key = hashlib.sha256(MAGIC_NUMBER + f"{sys.flags.optimize} {path!a} ".encode() + data)
        entry = os.path.join(folder, key.hexdigest())
        # As with Python's own cache, an entry that cannot be read or written only costs the compiling.
        with contextlib.suppress(OSError, EOFError, ValueError), open(entry, "rb") as stored:
            return marshal.loads(stored.read())
        code = plain_compile(loader, data, path, *arguments)
        with contextlib.suppress(OSError):
            os.makedirs(folder, mode=0o700, exist_ok=True)
            with open(f"{entry}.{os.getpid()}", "wb") as file:
                marshal.dump(code, file)
            os.replace(file.name, entry)
        return code

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign, assignment]


def _python_keeps_it(source: str) -> bool:
    return not sys.dont_write_bytecode and os.access(os.path.dirname(source), os.W_OK)
