"""Keeps a copy of the worker from before it touched the GPU, so that fresh workers need not import again.

lib/sources/worker_starter.cpp is the other end of the socket. It first gets the copy's pid, or 0.
Each request then brings a worker's output pipe, socket and lifeline, and is answered with the worker's pid.
"""

import ctypes
import fcntl
import mmap
import os
import random
import signal
import socket
import stat
import struct
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

from ._imports import when_imported

_CONTROL, _FAR = 4, 220
_PID = struct.Struct("i")
# A quicker import is made again, since a new interpreter also lays its code out anew.
_SLOW_IMPORT_S = 0.5
_CUDA_ERROR_NOT_INITIALIZED = 3
# After each of these is a checkpoint, for imports that go on to start a thread.
_SLOW_LIBRARIES = ("torch", "triton", "jax")

_worker = os.getpid()


def is_worker() -> bool:
    """False in a process that the code under test has forked."""
    return os.getpid() == _worker


class ForkServer:
    """It watches the imports from now until `announce`. A later worker gets its socket as `requests`."""

    def __init__(self, requests: int = 3, in_new_worker: Callable[[], None] = lambda: None) -> None:
        wanted = os.environ.pop("OPGATE_FORK_SERVER", None)
        self._control = socket.socket(fileno=_moved_far(_CONTROL)) if wanted else None
        self._requests, self._in_new_worker = requests, in_new_worker
        self._started = time.monotonic()
        self._descriptors = _shared_descriptors()
        self._mappings = _shared_mappings()
        self._pid = 0
        # Otherwise torch.cuda.is_available() starts CUDA, after which a process cannot be forked.
        os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
        when_imported("torch", self._stop_before_cuda)
        for library in _SLOW_LIBRARIES:
            when_imported(library, lambda _: self._checkpoint())

    def _stop_before_cuda(self, torch: Any) -> None:
        start = getattr(getattr(torch, "_C", None), "_cuda_init", None)
        if start is None:
            return

        def start_cuda() -> None:
            self._checkpoint()
            start()

        torch._C._cuda_init = start_cuda

    def _checkpoint(self) -> None:
        """Makes later workers start from here, if they can. In each of them it returns again."""
        if self._control is None or time.monotonic() - self._started < _SLOW_IMPORT_S:
            return
        if "fork" in os.environ.get("OPGATE_WITHOUT", "").split(","):
            return
        if _shared_mappings() - self._mappings:
            _trace("shared memory is mapped")
            return
        if _has_started_cuda():
            _trace("CUDA has started")
            return
        if opened := _shared_descriptors() - self._descriptors:
            _trace(f"{os.readlink(f'/proc/self/fd/{min(opened)}')} is open")
            return
        sys.stdout.flush()
        sys.stderr.flush()
        state = random.getstate()  # which a fork would seed anew
        pid = _fork()
        if pid == 0:
            control, self._control = self._control, None
            _serve(control, self._requests)
            random.setstate(state)
            self._in_new_worker()
            return
        # A fork has none of the other threads. They are counted now, since OpenBLAS ends its own for a fork.
        if len(os.listdir("/proc/self/task")) == 1:
            pid, self._pid = self._pid, pid
        else:
            _trace("a thread has started")
        if pid:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)

    def announce(self) -> None:
        self._checkpoint()
        control, self._control = self._control, None
        if control:
            with control:
                control.send(_PID.pack(self._pid))


def _trace(obstacle: str) -> None:
    if "OPGATE_TRACE" in os.environ:
        print(f"the imports cannot be forked from here on: {obstacle}", file=sys.stderr)


def _moved_far(descriptor: int) -> int:
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _FAR)
    os.close(descriptor)
    return moved


def _fork() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about threads, which `_checkpoint` sees to
        return os.fork()


def _has_started_cuda() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return False
    return bool(driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) != _CUDA_ERROR_NOT_INITIALIZED)


def _shared_descriptors() -> set[int]:
    """Those through which one fork would affect the next: a file's position, or the end of a pipe."""
    shared = set()
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        try:
            is_device = stat.S_ISCHR(os.fstat(descriptor).st_mode)
        except OSError:
            continue  # the listing's own
        if not is_device and not fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND:
            shared.add(descriptor)
    return shared


def _shared_mappings() -> set[str]:
    """The anonymous ones, as of mmap.mmap(-1, size)."""
    with open("/proc/self/maps", errors="replace") as maps:
        return {line for line in maps if " rw-s " in line and "/dev/zero" in line}


def _serve(control: socket.socket, requests: int) -> None:
    """Returns in each new worker, and never in the server."""
    os.setsid()
    for descriptor in (1, 2, requests):  # the first worker's
        os.dup2(0, descriptor)
    while descriptors := socket.recv_fds(control, 1, 3)[1]:
        reader, writer = os.pipe()
        go_between = _fork()
        if go_between == 0:
            if _fork() != 0:
                os._exit(0)  # so that the worker becomes opgate's child
            os.setsid()
            os.write(writer, _PID.pack(os.getpid()))
            for descriptor in (reader, writer, control.detach()):
                os.close(descriptor)
            _become_worker(requests, *descriptors)
            return
        for descriptor in (writer, *descriptors):
            os.close(descriptor)
        os.waitpid(go_between, 0)
        control.send(os.read(reader, _PID.size) or _PID.pack(0))
        os.close(reader)
    os._exit(0)


_padding: list[object] = []


def _become_worker(requests: int, output: int, own_socket: int, lifeline: int) -> None:
    global _worker
    _worker = os.getpid()
    for source, target in ((output, 1), (output, 2), (own_socket, requests)):
        os.dup2(source, target, inheritable=target != requests)
    os.close(output)
    os.close(own_socket)
    os.set_inheritable(_moved_far(lifeline), True)
    # What the worker allocates lands elsewhere each time, as in a new process.
    luck = random.SystemRandom()
    _padding.extend(bytearray(luck.randrange(600, 1 << 16)) for _ in range(8))
    _padding.append(mmap.mmap(-1, mmap.PAGESIZE * luck.randrange(1, 1 << 12), flags=mmap.MAP_PRIVATE))
