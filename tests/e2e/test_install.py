"""Each way to install gives an opgate that works far from its checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT, clean_environment

pytestmark = pytest.mark.slow

NOISE = {"slower", "faster"}  # what a busy machine may say of unchanged code against a stored baseline


def sh(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def cache_entry(name):
    return re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    sh("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """An environment with opgate installed from a git URL, and the wheel that pip built on the way."""
    folder, env = tmp_path_factory.mktemp("pip"), os.environ | clean_environment()
    source = folder / "source"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "build-*", "tests", "__pycache__")
    )
    for command in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "Snapshot"]):
        sh("git", *command, cwd=source, env=env)
    url = f"git+{source.as_uri()}@{sh('git', 'rev-parse', 'HEAD', cwd=source).strip()}"
    # With the settings of the build under test, ccache has every object already.
    names = ("OPGATE_CUDA", "OPGATE_WERROR", "CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER")
    settings = [f"cmake.define.{name}={cache_entry(name)}" for name in names]
    settings.append(f"cmake.build-type={cache_entry('CMAKE_BUILD_TYPE')}")
    pip_install(
        folder / "venv", "--cache-dir", folder / "cache", *(f"--config-settings={s}" for s in settings), url
    )
    shutil.rmtree(source)
    (wheel,) = (folder / "cache").rglob("opgate-*.whl")
    return folder / "venv", wheel


def pip_install(venv, *arguments):
    sh(sys.executable, "-m", "venv", venv)
    sh(venv / "bin/pip", "install", "--no-compile", *arguments)
    return venv


def with_cmake(folder, request):
    sh("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def from_deb(folder, request):
    (package,) = request.getfixturevalue("packages").glob("*.deb")
    sh("dpkg-deb", "--extract", package, folder)
    return folder / "usr"


def from_tarball(folder, request):
    (package,) = request.getfixturevalue("packages").glob("*.tar.gz")
    sh("tar", "--extract", "--file", package, "--directory", folder, "--strip-components", 1)
    return folder


def from_git_url(folder, request):
    return request.getfixturevalue("from_git")[0]


def from_wheel(folder, request):
    return pip_install(folder, request.getfixturevalue("from_git")[1])


def shell_without_checkout(prefix):
    """Runs commands with the checkout hidden under an empty folder, where the system allows that."""
    path = os.pathsep.join([str(prefix / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]])
    hide = f"mount -t tmpfs none {shlex.quote(str(ROOT))}"
    needed = any(place.is_relative_to(ROOT) for place in (prefix, type(prefix)(sys.prefix)))
    can_hide = (
        not needed and subprocess.run(f"unshare -rm {hide}", shell=True, capture_output=True).returncode == 0
    )

    def run(line, cwd):
        command = ["unshare", "-rm", "sh", "-c", f"{hide} && {line}"] if can_hide else ["sh", "-c", line]
        return sh(*command, cwd=cwd, env=clean_environment() | {"PATH": path})

    return run


def assert_gate_works(run, folder, flags=""):
    flags = f"--device cpu --samples 10 {flags}"
    run(f"opgate baseline update {flags} && (opgate check {flags} -o verdict.json; test $? != 2)", folder)
    verdict = json.loads((folder / "verdict.json").read_text())
    assert verdict["cases"] and {finding["kind"] for finding in verdict["findings"]} <= NOISE


@pytest.mark.parametrize("install", [with_cmake, from_deb, from_tarball, from_git_url, from_wheel])
def test_the_gate_runs_on_the_built_in_suite_and_on_new_projects(install, tmp_path, request):
    for name in ("prefix", "empty"):
        (tmp_path / name).mkdir()
    prefix = install(tmp_path / "prefix", request)
    run = shell_without_checkout(prefix)
    assert run("command -v opgate", tmp_path).strip() == str(prefix / "bin/opgate")
    for file in [prefix / "bin/opgate", *prefix.glob("lib/opgate/*.*"), *prefix.glob("lib/cmake/opgate/*")]:
        assert f"{ROOT}/".encode() not in file.read_bytes(), file

    assert_gate_works(run, tmp_path / "empty", "--filter 'sum/*/f32/*'")
    run("opgate init --python python", tmp_path)
    assert_gate_works(run, tmp_path / "python")
    if install in (from_deb, from_git_url):
        steps = run("opgate init --cpp cpp", tmp_path).partition("first verdict:\n")[2].splitlines()
        run(" && ".join(step for step in steps if not step.strip().startswith("opgate ")), tmp_path)
        assert_gate_works(run, tmp_path / "cpp")


def test_pip_also_installs_the_package_for_editors_and_tests(from_git, tmp_path):
    program = "import opgate; print(opgate.implementation('sum')(abs)(-1))"
    assert sh(from_git[0] / "bin/python", "-c", program, cwd=tmp_path) == "1\n"


def test_the_deb_depends_on_every_library_that_it_needs_but_cuda(tmp_path, request):
    prefix = from_deb(tmp_path, request)
    (package,) = request.getfixturevalue("packages").glob("*.deb")
    declared = set(re.findall(r"lib[\w+.-]+", sh("dpkg-deb", "--field", package, "Depends")))
    programs = [prefix / "bin/opgate", prefix / "lib/opgate/opgate-worker", *prefix.glob("lib/opgate/*.so")]
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", sh("readelf", "--dynamic", *programs)))
    for library in (name for name in needed if not name.startswith(("libopgate", "libcu")) or "curl" in name):
        owners = re.findall(r"^([^: ]+):", sh("dpkg", "--search", f"*/{library}"), re.M)
        assert declared & {owner.removesuffix("t64") for owner in owners}, library


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_cuda_project_builds_against_the_build_tree(opgate):
    steps = opgate("init", "--cuda").stdout.partition("first verdict:\n")[2].splitlines()
    build = " && ".join(step for step in steps if not step.strip().startswith("opgate "))
    sh("sh", "-c", build, cwd=opgate.folder, env=opgate.env | {"CUDAARCHS": "90"})
    listed = opgate.json("list", "--device", "cuda")["cases"]
    assert [one["id"] for one in listed] == [f"vector_add/mine/f32/n={n}" for n in (1000003, 16777216)]
