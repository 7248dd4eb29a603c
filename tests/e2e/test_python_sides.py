"""Each side of a comparison imports the library under test from its own checkout."""

import json
import sys

import pytest
from e2e.providers import case, paired_findings, suite, write

PROVIDER = """
    import opgate

    @opgate.implementation("vector_add", name="mine")
    def add(a, b, out, call):
        from mylib import {module} as module

        call.report_kernel(module.SIDE)
        out[...] = a + b
"""
# What setuptools writes for `pip install -e` of a project whose folder has another name than its package.
FINDER = """
    import importlib.util, sys

    class Finder:
        @staticmethod
        def find_spec(name, path=None, target=None):
            if name == "mylib":
                return importlib.util.spec_from_file_location(name, {origin!r})

    sys.meta_path.append(Finder)
"""
REFUSAL = "the base would load code from the head's tree"


def make_sides(opgate, package="python/mylib", module="kernel", base="base", init=True):
    head, base = opgate.folder / "head", opgate.folder / base
    for name, top in (("head", head), ("base", base)):
        files = {
            "opgate.toml": suite(case("vector_add", "mine")),
            "kernels.py": PROVIDER.format(module=module),
            "pyproject.toml": '[project]\nname = "mylib"\nauthors = [{ name = "NumPy" }]\n',
            f"{package}/kernel.py": f"SIDE = '{name}_kernel'\n",
        }
        write(top, files | ({f"{package}/__init__.py": ""} if init else {}))
    return head, base


def check(opgate, base, env, *more, expect=(0, 1, 3)):
    flags = ("--device", "cpu", "--base", base, "--paired", "--samples", 10, "--format", "json")
    return opgate("check", *flags, *more, cwd=opgate.folder / "head", env=env, expect=expect)


def assert_each_side_ran_its_own(done):
    (changed,) = [one for one in json.loads(done.stdout)["findings"] if one["kind"] == "kernel-changed"]
    assert "base_kernel" in changed["message"] and "head_kernel" in changed["message"]


@pytest.mark.parametrize(
    ("base", "init"),
    [("base", True), ("head/old", True), ("base", False)],
    ids=["beside", "inside", "namespace"],
)
def test_a_path_into_the_head_is_redirected(opgate, base, init):
    head, base = make_sides(opgate, base=base, init=init)
    assert_each_side_ran_its_own(check(opgate, base, {"PYTHONPATH": str(head / "python")}))


def test_an_editable_finder_is_redirected_but_an_environment_in_the_head_is_not(opgate):
    head, base = make_sides(opgate, package="code")
    site = head / ".venv/lib/site-packages"
    write(site, {"sitecustomize.py": FINDER.format(origin=str(head / "code/__init__.py"))})
    assert_each_side_ran_its_own(check(opgate, base, {"PYTHONPATH": str(site)}))


def test_a_module_that_only_the_head_has_is_refused(opgate):
    head, base = make_sides(opgate, module="fresh", init=False)
    write(head, {"python/mylib/fresh.py": "SIDE = 'head_kernel'\n"})
    error = check(opgate, base, {"PYTHONPATH": str(head / "python")}, expect=2).stderr
    assert REFUSAL in error and "fresh.py" in error


def install(site, side, origin=None):
    installed = {
        "mylib/__init__.py": "",
        "mylib/kernel.py": f"SIDE = '{side}_kernel'\n",
        "mylib-1.dist-info/RECORD": "mylib/__init__.py,,\nmylib/kernel.py,,\n",
    }
    write(site, installed | ({"mylib-1.dist-info/direct_url.json": json.dumps(origin)} if origin else {}))
    return {"PYTHONPATH": str(site)}


@pytest.mark.parametrize("package", ["python/mylib", "bindings/python/mylib"])
@pytest.mark.parametrize("way", ["folder", "wheel", "index"])
def test_an_installed_copy_of_the_head_is_refused(opgate, way, package):
    head, base = make_sides(opgate, package)
    origin = {
        "folder": {"url": head.as_uri(), "dir_info": {}},
        "wheel": {"url": (head / "dist/mylib-1.whl").as_uri(), "archive_info": {}},
    }.get(way)
    assert REFUSAL in check(opgate, base, install(opgate.folder / "site", "head", origin), expect=2).stderr


def test_a_base_may_have_its_own_wheel_in_its_own_environment(opgate):
    _, base = make_sides(opgate)
    of_head = install(opgate.folder / "site", "head")
    flag = f"--base-env=PYTHONPATH={opgate.folder / 'old-site'}"
    install(opgate.folder / "old-site", "base")
    assert_each_side_ran_its_own(check(opgate, base, of_head, flag))
    install(opgate.folder / "old-site", "head")
    assert "is an old copy of" in check(opgate, base, of_head, flag, expect=3).stdout


def test_a_name_that_a_dependency_shares_does_not_make_it_a_copy(opgate):
    head, base = make_sides(opgate, package="mylib")
    for top in (head, base):
        write(top, {"tests/numpy/__init__.py": ""})
    assert_each_side_ran_its_own(check(opgate, base, {}))


def test_each_side_gets_the_interpreter_that_its_suite_names(opgate):
    head, base = make_sides(opgate, package="mylib")
    for name, top in (("head", head), ("base", base)):
        wrapper = opgate.folder / f"{name}-python"
        wrapper.write_text(f'#!/bin/sh\nSIDE={name}_kernel exec {sys.executable} "$@"\n')
        wrapper.chmod(0o755)
        named = (top / "opgate.toml").read_text().replace(sys.executable, str(wrapper))
        write(top, {"opgate.toml": named, "mylib/kernel.py": "import os\nSIDE = os.environ['SIDE']\n"})
    assert_each_side_ran_its_own(check(opgate, base, {}))


@pytest.mark.parametrize("setting", ['dtypes="f16"', "workspace=2**39"])
def test_a_case_that_only_the_head_cannot_run_is_missing(opgate, setting):
    add = "import opgate\nopgate.implementation('vector_add', name='mine', {})(lambda a, b: a + b)\n"
    cases = suite(case("vector_add", ["mine", "simd"], more="checks = { speed = false }"))
    for side, settings in (("base", ""), ("head", setting)):
        write(opgate.folder / side, {"opgate.toml": cases, "kernels.py": add.format(settings)})
    assert paired_findings(opgate, expect=1) == {("vector_add/mine/f32/n=1000", "missing")}


def test_a_secret_that_a_flag_hands_over_is_written_nowhere(opgate):
    source = """
        import os
        import opgate

        @opgate.implementation("sum", name="mine", device="cpu", arrays="numpy")
        def total(x, out):
            raise RuntimeError("401 for " + os.environ["HUB_TOKEN"])
    """
    write(opgate.folder, {"kernels.py": source, "opgate.toml": suite(case("sum", "mine"))})
    done = opgate("check", "--device", "cpu", "--paired", "--head-env", "HUB_TOKEN=hunter22", expect=1)
    written = [path.read_text() for path in opgate.folder.glob(".opgate/*.json")]
    assert len(written) == 2 and all("401 for ***" in text for text in written)
    assert not any("hunter22" in text for text in (*written, done.stdout, done.stderr))
