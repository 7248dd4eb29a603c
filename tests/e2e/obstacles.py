"""What keeps a program from writing. Each is a preexec_fn."""

import ctypes
import os
import resource


def fill_the_disk():
    """To the program, a limit on the size of files is the same: a write stops halfway and fails."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))


def obey_permissions():
    """Root too, by giving up its right to ignore them."""
    drop_capability, dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_capability, dac_override, 0, 0, 0) == 0
