"""A small git project with one kernel, for tests that go from a change to its verdict."""

# Speed is left unchecked, so that a busy machine cannot change a verdict.
SUITE = """\
version = 1
name = "kernels"

[providers]
mine = "kernels.py"

[[case]]
op = "vector_add"
impl = "mine"
dtype = "f32"
shape = { n = [1000, 2000, 3000] }
checks = { speed = false }
"""
KERNEL = """\
import opgate

@opgate.implementation("vector_add", name="mine", device="cpu", arrays="numpy")
def add(a, b, out):
    out[...] = {}
"""
HONEST = "a + b"
SLOPPY = 'a.astype("float16") + b'


def commit_kernel(opgate, expression):
    (opgate.folder / "kernels.py").write_text(KERNEL.format(expression))
    opgate.git("add", ".")
    opgate.git("commit", "--message", f"Add as {expression}")
    return opgate.git("rev-parse", "HEAD")


def start_project(opgate):
    """Commits the honest kernel to main, switches to a new branch, and gives main's commit."""
    opgate.git("init", "--initial-branch", "main")
    (opgate.folder / "opgate.toml").write_text(SUITE)
    (opgate.folder / ".gitignore").write_text("*\n!opgate.toml\n!kernels.py\n")
    base = commit_kernel(opgate, HONEST)
    opgate.git("switch", "--create", "change")
    return base
