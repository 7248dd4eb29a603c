"""The parts of the Python package that need no worker."""

import ctypes
import importlib.util
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT

sys.path.insert(0, str(ROOT / "lib/sdk/python"))
from opgate import _abi, _autotuners, _numpy
from opgate._binding import bind
from opgate._tensor import Tensor

STRUCTS = {
    "opgate_parameter": _abi.Parameter,
    "opgate_problem": _abi.Problem,
    "opgate_tensor_spec": _abi.TensorSpec,
    "opgate_tensor": _abi.Tensor,
    "opgate_call": _abi.Call,
    "opgate_expected": _abi.Expected,
    "opgate_operator": _abi.Operator,
    "opgate_implementation": _abi.Implementation,
    "opgate_host": _abi.Host,
}


def test_the_structs_match_the_header():
    claims = ["#include <opgate/opgate.h>"]
    for name, struct in STRUCTS.items():
        claims.append(f'_Static_assert(sizeof({name}) == {ctypes.sizeof(struct)}, "{name}");')
        for field, _ in struct._fields_:
            claims.append(
                f'_Static_assert(offsetof({name}, {field}) == {getattr(struct, field).offset}, "{field}");'
            )
    command = ["cc", "-fsyntax-only", f"-I{ROOT}/lib/sdk/include", "-xc", "-"]
    assert subprocess.run(command, input="\n".join(claims), capture_output=True, text=True).stderr == ""


def test_importing_the_package_imports_no_array_library():
    program = "import sys, opgate._loading; print({'numpy', 'torch'} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-Bc", program], cwd=ROOT / "lib/sdk/python", capture_output=True)
    assert done.stdout == b"set()\n"


@pytest.mark.parametrize(
    ("function", "given"),
    [
        (lambda a, b, c: (a, b, c), ("A", "K", "OUT")),
        (lambda a, k, n, *, out: (a, k, n, out), ("A", "K", 5, "OUT")),
        (lambda a, k, block=64, out=None, n=0: (block, out, n), (64, "OUT", 5)),
        (lambda *tensors, **named: (tensors, named), (("A", "K", "OUT"), {"n": 5, "k": 6})),
    ],
)
def test_tensors_go_by_position_and_parameters_by_name(function, given):
    assert bind(function, {"a": "A", "k": "K"}, {"out": "OUT"}, {"n": 5, "k": 6})() == given


@pytest.mark.parametrize(
    ("dtype", "values", "rounded"),
    [
        ("bf16", [1 + 2**-8, 1 + 3 * 2**-8, -np.inf, np.nan], [1, 1 + 2**-6, -np.inf, np.nan]),
        ("f8e4m3", [17, 19, -448, 2**-9, 2**-10, 500], [16, 20, -448, 2**-9, 0, np.nan]),
        ("f8e5m2", [9, 11, 57344, 2**-16, -1e5, np.nan], [8, 12, 57344, 2**-16, -np.inf, np.nan]),
    ],
)
def test_small_floats_round_to_even(dtype, values, rounded):
    memory = np.zeros(len(values), np.uint16)
    tensor = Tensor("x", memory.ctypes.data, dtype, (len(values),), (1,), "cpu")
    _numpy.write_rounded(np.array(values), tensor)
    np.testing.assert_array_equal(_numpy.widened(tensor), rounded)


KERNEL = """
import triton
import triton.language as tl
{comment}
@triton.jit
def helper(x):
    return x + {step}

@triton.autotune([triton.Config({{"BLOCK": size}}) for size in {sizes}], key=["n"], prune_configs_by={prune})
@triton.jit
def kernel(x, n, BLOCK: tl.constexpr):
    {comment}
    tl.store(x, helper(n))
"""


def tune(file, fastest, hint="", comment="", step=1, sizes=(64, 128), prune=None):
    """Runs Triton's real autotuner, with the launch and the clock left out."""
    file.write_text(KERNEL.format(comment=comment, step=step, sizes=sizes, prune=prune))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.kernel._bench = lambda *_, config, **__: [0 if config.kwargs["BLOCK"] == fastest else 1]
    module.kernel.fn.run = lambda *_, BLOCK, **__: BLOCK
    _autotuners.start_watching(hint)
    first = module.kernel.run(0, 1000)
    report = _autotuners.stop_watching()
    assert module.kernel.run(0, 1000) == first
    return first, report


def test_the_head_follows_the_base_unless_its_kernel_or_configurations_changed(tmp_path):
    pytest.importorskip("triton")
    _autotuners.install()
    block, hint = tune(tmp_path / "base.py", fastest=64)
    assert block == 64 and "BLOCK=64" in hint
    assert tune(tmp_path / "moved.py", 128, hint, comment="# a remark\n") == (64, hint)
    assert tune(tmp_path / "edited.py", 128, hint, step=2)[0] == 128
    assert tune(tmp_path / "widened.py", 128, hint, sizes=(64, 128, 256))[0] == 128
    without_64 = "dict(early_config_prune=lambda configs, *_, **__: configs[1:])"
    assert tune(tmp_path / "pruned.py", 64, hint, prune=without_64)[0] == 128
