"""Which of Python's functions a call spends its time in. Compiled code counts for its caller."""

import dis
import os
import signal
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from types import FrameType

from ._channel import Json
from ._errors import PACKAGE_FOLDER

_PERIOD_S = 2e-4
_FEWEST_SAMPLES = 50


def _has_just_begun(frame: FrameType) -> bool:
    return frame.f_code.co_code[frame.f_lasti] == dis.opmap.get("RESUME")


def untimed(hook: Callable[[], object]) -> None:
    """Calls a hook whose time is no part of a sample."""
    hook()


class Sampler:
    """For the main thread alone, which is the one that Python signals."""

    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._samples = 0
        self._latest = time.perf_counter()
        self._handler = signal.signal(signal.SIGALRM, self._take)
        signal.setitimer(signal.ITIMER_REAL, _PERIOD_S, _PERIOD_S)

    def _take(self, _signal: int, frame: FrameType | None) -> None:
        # A signal waits while compiled code runs, so a sample weighs as much as the time since the last.
        before, self._latest = self._latest, time.perf_counter()
        # Python also looks for signals on entering a function, which has then used no time yet.
        if frame is not None and (frame.f_lasti < 0 or _has_just_begun(frame)):
            frame = frame.f_back
        if frame is None or os.path.dirname(file := frame.f_code.co_filename) == PACKAGE_FOLDER:
            return
        if any(outer.f_code is untimed.__code__ for outer, _ in traceback.walk_stack(frame)):
            return
        waits = file == threading.__file__
        name = "waiting for other threads" if waits else f"{frame.f_code.co_name} in {os.path.basename(file)}"
        self._seconds[name] += self._latest - before
        self._samples += 1

    def stop(self) -> Json:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, self._handler)
        total = sum(self._seconds.values())
        shares = {name: round(seconds / total, 3) for name, seconds in self._seconds.items()}
        return {"profile": {"function_shares": shares if self._samples >= _FEWEST_SAMPLES else {}}}
