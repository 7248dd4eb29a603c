"""What a provider may raise, and how an exception reads when it reaches opgate."""

import os
import sys
import traceback

PACKAGE_FOLDER = os.path.dirname(os.path.abspath(__file__))


class Unsupported(Exception):
    """Raise it where a problem or a device is beyond an implementation: the case is skipped, visibly."""


class ProviderError(Exception):
    """A provider misuses opgate. The message says how to mend it."""


class WrongTreeError(ProviderError):
    """The base would run the head's code, so no verdict can be given."""


def explain(error: BaseException) -> str:
    """One line with the cause, then the traceback without opgate's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not _is_machinery(frame.filename)]
    first_line = str(error).strip().partition("\n")[0]
    if isinstance(error, ProviderError):
        frames = "".join(report.stack.format())
        return f"{error}\n{frames}".rstrip()
    summary = f"{type(error).__name__}: {first_line}".removesuffix(": ")
    if isinstance(error, ModuleNotFoundError):
        summary += f". Install it for {sys.executable}, or set `python` or `python_path` in the suite"
    details = "".join(report.format()).rstrip()
    return summary if details == summary else f"{summary}\n{details}"


def _is_machinery(file: str) -> bool:
    return file.startswith("<frozen importlib") or os.path.dirname(file) == PACKAGE_FOLDER
