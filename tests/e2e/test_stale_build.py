"""What is measured is the code that the tree holds, and not what an earlier build left."""

import json
import os
import shutil

import pytest
from e2e import compiled
from e2e.compiled import QUICK, commit, set_version, version_run, versions_paired
from e2e.providers import case, suite, write

MEASURING = [("run",), ("check", "--paired", "--base", "HEAD"), ("baseline", "update"), ("tune",)]


def built_project(opgate, **options):
    compiled.write_project(opgate.folder, **options)
    commit(opgate)
    compiled.build(opgate.folder)
    return opgate.folder


def test_a_commit_that_was_never_built_is_built_first(opgate):
    set_version(built_project(opgate), "new")
    commit(opgate)
    assert versions_paired(opgate, "HEAD~1") == ("old", "new")


def test_the_build_runs_once_for_each_change_that_may_matter(opgate):
    folder = built_project(opgate, build="echo >> build/count && sh build.sh")
    count = folder / "build/count"
    write(folder, {"README.md": "Words.", "tests/test_it.py": "pass", "notes.txt": "Untracked."})
    assert (version_run(opgate), count.exists()) == ("old", False)
    set_version(folder, "new")
    assert [version_run(opgate), version_run(opgate), count.read_text()] == ["new", "new", "\n"]
    # After opgate's own build, even a source that is older than the libraries shows as changed.
    set_version(folder, "restored")
    os.utime(folder / "lib/version.h", (1, 1))
    assert version_run(opgate) == "restored"


def test_a_missing_provider_is_built(opgate):
    compiled.write_project(opgate.folder)
    assert "there is no file" in opgate("run", *QUICK, "--no-build", expect=2).stderr
    assert version_run(opgate) == "old"


def test_a_build_that_fails_half_way_never_counts(opgate):
    folder = built_project(opgate, build="sh build.sh && echo broken && false")
    set_version(folder, "new")
    for _ in range(2):
        assert "does not build" in opgate("run", *QUICK, expect=2).stderr
    assert (folder / ".opgate/build.log").read_text() == "broken\n"


@pytest.mark.parametrize("command", MEASURING, ids=lambda words: words[0])
def test_no_command_measures_old_code_under_no_build(opgate, command):
    set_version(built_project(opgate), "new")
    error = opgate(*command, *QUICK, "--no-build", expect=2).stderr
    assert "lib/version.h is newer than build/" in error and "sh build.sh" in error


def test_without_a_build_command_a_newer_source_is_an_error_and_a_newer_document_is_not(opgate):
    folder = built_project(opgate, build=None)
    write(folder, {"README.md": "Words.", "tools/plot.py": "pass", "results.json": "{}"})
    commit(opgate)
    assert version_run(opgate) == "old"
    set_version(folder, "new")
    assert "lib/version.h is newer" in opgate("run", *QUICK, expect=2).stderr
    compiled.build(folder)
    assert version_run(opgate) == "new"


def test_a_linked_library_is_stale_though_the_provider_is_new(opgate):
    folder = built_project(opgate, build=None)
    (folder / "lib/kernel.c").touch()
    (folder / "build/libmine.so").touch()
    assert "kernel.c is newer than build/libkernel.so" in opgate("run", *QUICK, expect=2).stderr


LOADS_IN_THE_CALL = """
    import ctypes, pathlib, opgate

    @opgate.implementation("vector_add", name="mine")
    def add(a, b, out):
        ctypes.CDLL(str(pathlib.Path(__file__).parent / "build/libkernel.so"))
        out[...] = a + b
"""


@pytest.mark.parametrize("loader", ["linker", "python"])
def test_a_providers_digest_follows_its_libraries_and_not_its_place(opgate, loader):
    def digest(name, version):
        folder = opgate.folder / name
        compiled.write_project(folder, build=None)
        if loader == "python":
            write(folder, {"kernels.py": LOADS_IN_THE_CALL, "opgate.toml": suite(case("vector_add", "mine"))})
        set_version(folder, version)
        compiled.build(folder)
        return opgate.json("run", *QUICK, cwd=folder)["suite"]["providers"]

    one, same, other = digest("a", "old"), digest("b", "old"), digest("c", "new")
    assert one == same and one != other and one["builtin"] == other["builtin"]
    set_version(opgate.folder / "a", "new")
    assert "old code" in opgate("run", *QUICK, cwd=opgate.folder / "a", expect=2).stderr


def test_a_base_in_a_folder_is_built_too_and_lends_the_head_no_library(opgate):
    base, head = opgate.folder / "base", opgate.folder / "head"
    for folder in (base, head):
        compiled.write_project(folder)
        compiled.build(folder)
    set_version(base, "edited")
    assert versions_paired(opgate, base, cwd=head) == ("edited", "old")
    flags = ("--paired", "--base", base, "--head-env", f"LD_LIBRARY_PATH={base}/build")
    assert "code from another checkout" in opgate("check", *QUICK, *flags, cwd=head, expect=2).stderr


IMPORTS_A_PACKAGE = """
    import mylib, opgate

    @opgate.implementation("vector_add", name="mine")
    def add(a, b, out):
        out[...] = a + b
"""


def python_project(opgate):
    files = {"kernels.py": IMPORTS_A_PACKAGE, "opgate.toml": suite(case("vector_add", "mine"))}
    write(opgate.folder, files | {"python/mylib.py": "TILE = 1"})


def test_an_old_copy_that_pip_installed_is_refused(opgate, tmp_path_factory):
    python_project(opgate)
    site = tmp_path_factory.mktemp("site")
    origin = json.dumps({"url": opgate.folder.as_uri(), "dir_info": {}})
    metadata = {"mylib-1.dist-info/direct_url.json": origin, "mylib-1.dist-info/RECORD": "mylib.py,,\n"}
    write(site, metadata | {"mylib.py": "TILE = 1"})
    opgate("run", *QUICK, env={"PYTHONPATH": str(site)})
    write(opgate.folder, {"python/mylib.py": "TILE = 2"})
    assert "is an old copy of" in opgate("run", *QUICK, env={"PYTHONPATH": str(site)}, expect=2).stderr


def test_the_head_imports_nothing_from_a_cached_base(opgate):
    python_project(opgate)
    cached = opgate.folder / ".opgate/checkouts/0123/python"
    write(cached, {"mylib.py": "TILE = 0"})
    error = opgate("run", *QUICK, env={"PYTHONPATH": str(cached)}, expect=2).stderr
    assert "code from another checkout" in error


@pytest.mark.parametrize("carried", [False, True], ids=["borrowed", "carried"])
def test_the_built_in_provider_is_judged_by_its_sources_and_not_by_their_times(opgate, carried):
    folder, library = opgate.folder, "lib/opgate/libopgate-kernels-cpu.so"
    if carried:
        (folder / "build/lib/opgate").mkdir(parents=True)
        shutil.copy2(opgate.build / library, folder / "build" / library)
    for part in ("kernels", "cmake", "lib/sdk/include"):
        shutil.copytree(opgate.root / part, folder / part, copy_function=shutil.copy)
    top = "build = 'false'\nproviders = { builtin = 'build/lib/opgate' }\n"
    (folder / "opgate.toml").write_text(
        top + "[[case]]\nop = 'sum'\nimpl = 'simd'\ndtype = 'f32'\nshape = { n = 64 }\n"
    )
    opgate("run", *QUICK)
    added = next((folder / "kernels").glob("*/cpu*.cpp")).with_name("cpu_added.cpp")
    added.touch()
    assert "cpu_added.cpp has changed" in opgate("run", *QUICK, "--no-build", expect=2).stderr
    added.unlink()
    (folder / "lib/sdk/include/opgate/dtype.hpp").write_text("")
    assert "dtype.hpp has changed" in opgate("run", *QUICK, "--no-build", expect=2).stderr
    assert "does not build" in opgate("run", *QUICK, expect=2).stderr


def test_a_header_that_the_build_does_not_know_of_is_built_in(opgate):
    only_if_newer = "if [ lib/kernel.c -nt build/libkernel.so ]; then sh build.sh; fi"
    set_version(built_project(opgate, build=only_if_newer), "new")
    assert version_run(opgate) == "new"


def test_a_module_that_a_generator_imports_is_a_source(opgate):
    generator = "import words\nopen('lib/version.h', 'w').write(f'#define VERSION \"{words.VERSION}\"')"
    write(opgate.folder, {"generate.py": generator, "words.py": "VERSION = 'old'"})
    built_project(opgate, build="python3 -B generate.py && sh build.sh")
    write(opgate.folder, {"words.py": "VERSION = 'new'"})
    assert version_run(opgate) == "new"


@pytest.mark.parametrize("how", ["included text", "renamed"])
def test_without_a_build_command_any_change_to_an_included_file_is_an_error(opgate, how):
    folder = opgate.folder
    compiled.write_project(folder, build=None)
    write(
        folder,
        {"lib/version.h": '#include "name.txt"', "lib/name.txt": '#define VERSION "old"', "other.h": ""},
    )
    compiled.commit(opgate)
    compiled.build(folder)
    assert version_run(opgate) == "old"
    if how == "renamed":
        opgate.git("mv", "-f", "other.h", "lib/version.h")
    else:
        write(folder, {"lib/name.txt": '#define VERSION "new"'})
    assert "old code" in opgate("run", *QUICK, expect=2).stderr
