"""The sides of a comparison must be different code, and the shards of a run the same."""

import pytest
from e2e.compiled import QUICK, commit
from e2e.providers import write

PROVIDER = """
    import mylib, opgate

    @opgate.implementation("vector_add", name="mine")
    def add(a, b, out):
        out[...] = a + b  # with tiles.json
"""
SUITE = """
    providers = { mine = "kernels.py" }
    [[case]]
    op = "vector_add"
    impl = "mine"
    dtype = "f32"
    shape = { n = [1000, 2000] }
    checks = { speed = false }
"""
FILES = {"opgate.toml": SUITE, "kernels.py": PROVIDER, "mylib.py": "TILE = 1", "tiles.json": "1"}
OVERLAID = ("check", *QUICK, "--paired", "--base", "HEAD~1", "--harness-from", "HEAD")


def change_the_provider_and(opgate, others):
    write(opgate.folder, FILES)
    commit(opgate)
    write(opgate.folder, {"kernels.py": PROVIDER.replace("a + b", "b + a")} | others)
    commit(opgate)


@pytest.mark.parametrize("other", [None, "README.md", "notes.txt", "tests/test_it.py", "tools/unused.c"])
def test_sides_that_harness_from_made_identical_are_an_error(opgate, other):
    change_the_provider_and(opgate, {other: "1"} if other else {})
    error = opgate(*OVERLAID, expect=2).stderr
    assert "laid kernels.py over" in error and "the same code" in error


@pytest.mark.parametrize("other", [{"mylib.py": "TILE = 2"}, {"tiles.json": "2"}], ids=["module", "data"])
def test_sides_that_still_differ_are_compared_as_an_experiment(opgate, other):
    change_the_provider_and(opgate, other)
    post = ("--post", "github", "--dry-run", "--repository", "a/b", "--api-url", "http://127.0.0.1:9")
    said = opgate(*OVERLAID, *post, "--report-name", "gate").stdout
    assert "--harness-from replaced kernels.py" in said and '"context":"gate/experiment"' in said


def test_an_overlay_that_changes_nothing_or_sides_with_other_variables_are_no_error(opgate):
    change_the_provider_and(opgate, {})
    opgate(*OVERLAID, "--base-env", "MODE=old")
    commit(opgate)
    assert "replaced" not in opgate(*OVERLAID).stdout


@pytest.mark.parametrize("kind", ["modified", "untracked", "submodule", "no repository"])
def test_shards_merge_only_if_they_ran_on_the_same_files(opgate, kind):
    folder = opgate.folder
    write(folder, FILES | {"opgate.toml": "\n    python_path = ['lib']" + SUITE})
    library = folder / "mylib.py"
    if kind == "submodule":
        (folder / "lib").mkdir()
        library = library.rename(folder / "lib/mylib.py")
        commit(opgate, folder / "lib")
    if kind == "untracked":
        library.unlink()
    if kind != "no repository":
        commit(opgate)

    def shard(index, tile):
        library.write_text(f"TILE = {tile}")
        opgate("run", *QUICK, "--shard", f"{index}/2", "-o", f"{index}-{tile}.json")
        return f"{index}-{tile}.json"

    first = shard(1, tile=2)
    opgate("merge", first, shard(2, tile=2))
    assert "is from another tree" in opgate("merge", first, shard(2, tile=3), expect=2).stderr
