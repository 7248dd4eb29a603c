"""Hosts opgate's worker library, so that it times and checks Python providers in their own process.

opgate starts it as `python _worker.py libopgate-worker.so`. Old Pythons parse it, and are told why not.
"""

import os
import sys

OLDEST_PYTHON = (3, 10)


def import_own_package() -> None:
    """The package round this file, whatever else of that name the interpreter has installed."""
    import importlib.util

    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    spec = importlib.util.spec_from_file_location("opgate", os.path.join(folder, "__init__.py"))
    if spec is None or spec.loader is None:
        sys.exit(f"opgate's Python package is missing from {folder}. Install opgate again.")
    sys.modules["opgate"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["opgate"])


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        found = sys.version.split()[0]
        sys.exit(
            f"opgate needs Python 3.10 or later, and {sys.executable} is {found}. Set `python` in the suite."
        )
    preference, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # the installation stays as it was
    import_own_package()
    import ctypes
    import faulthandler
    import io

    from opgate import _abi, _loading

    sys.dont_write_bytecode = preference
    # JAX would take three quarters of the card in each of up to three workers.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    faulthandler.enable(all_threads=False)  # a crash in a kernel still shows the Python line that called it
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(line_buffering=True, errors="backslashreplace")
    status = ctypes.CDLL(sys.argv[1]).opgate_worker_main(_abi.ScriptLoader(_loading.load_script))
    # Taking PyTorch apart costs a second, and touches buffers that are unmapped by now.
    os._exit(status)


if __name__ == "__main__":
    main()
