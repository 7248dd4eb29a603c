"""Array libraries that opgate knows through DLPack."""

import pytest
from e2e.providers import Run, case, needs, suite, write

pytestmark = pytest.mark.slow

CUPY = """
    import cupy
    import opgate

    opgate.implementation("vector_add", name="fills", arrays="cupy")(lambda a, b, out: cupy.add(a, b, out))
    opgate.implementation("vector_add", name="returns", arrays="cupy")(lambda a, b: a + b)
"""
JAX = """
    import jax
    import opgate

    opgate.implementation("vector_add", name="jitted", arrays="jax")(jax.jit(lambda a, b: a + b))
"""


@pytest.mark.gpu
@needs("cupy")
def test_cupy_and_the_memory_that_it_takes_from_its_pool(opgate):
    cases = case("vector_add", ["fills", "returns"], "n = 1048576")
    write(opgate.folder, {"kernels.py": CUPY, "opgate.toml": suite(cases)})
    assert [one["peak_memory"] for one in Run(opgate, device="cuda").cases] == [0, 4 * 1048576]


@needs("jax")
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_jax(opgate, device):
    write(opgate.folder, {"kernels.py": JAX, "opgate.toml": suite(case("vector_add", "jitted"))})
    run = Run(opgate, device=device)
    assert run["jitted"]["status"] == "ok" and "jax" in run.result["environment"]["versions"]
