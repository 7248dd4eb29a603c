"""`opgate init` and `opgate completion`."""

import shutil
import subprocess

import pytest
from e2e.providers import write


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


@pytest.mark.parametrize(
    ("flag", "sources"),
    [
        ("--python", {"kernels.py"}),
        ("--cpp", {"kernels.cpp", "CMakeLists.txt"}),
        ("--cuda", {"kernels.cu", "CMakeLists.txt"}),
    ],
)
def test_init_writes_a_kernel_a_suite_and_a_workflow(opgate, flag, sources):
    yaml = pytest.importorskip("yaml")
    assert "opgate baseline update" in opgate("init", flag).stdout
    files = files_in(opgate.folder)
    assert set(files) == sources | {"opgate.toml", ".gitignore", ".github/workflows/opgate.yml"}
    steps = yaml.safe_load(files[".github/workflows/opgate.yml"])["jobs"]["gate"]["steps"]
    (measuring,) = [step for step in steps if "opgate check" in step.get("run", "")]
    assert "GITHUB_TOKEN" not in measuring["env"]
    assert any("cmake --build" in step.get("run", "") for step in steps) == (flag != "--python")


def test_init_replaces_nothing(opgate):
    (opgate.folder / "CMakeLists.txt").write_text("project(theirs)\n")
    error = opgate("init", "--cpp", expect=2).stderr
    assert "CMakeLists.txt" in error and "opgate init --cpp gate" in error
    assert files_in(opgate.folder) == {"CMakeLists.txt": "project(theirs)\n"}


def test_init_adds_to_gitignore_and_may_be_repeated(opgate):
    (opgate.folder / ".gitignore").write_text("*.o\nbuild/")
    opgate("init", "--cpp")
    files = files_in(opgate.folder)
    assert files[".gitignore"] == "*.o\nbuild/\n.opgate/\nverdict.json\nopgate-report.html\n"
    assert "there already" in opgate("init", "--cpp").stdout
    assert files_in(opgate.folder) == files


def test_the_workflow_of_a_subfolder_goes_to_the_top_of_the_repository(opgate):
    opgate.git("init", "--quiet")
    assert "cd 'my gate'" in opgate("init", "--python", "my gate/").stdout
    assert "working-directory: 'my gate'" in files_in(opgate.folder)[".github/workflows/opgate-my gate.yml"]


@pytest.mark.parametrize("flags", [[], ["--cpp", "--python"]])
def test_init_needs_one_language(opgate, flags):
    assert "exactly one of" in opgate("init", *flags, expect=2).stderr
    assert not files_in(opgate.folder)


THEIRS = {
    "mylib/__init__.py": "",
    "mylib/testing.py": "import time\ndef bench_time(fn, n=3):\n    return time.perf_counter()\n",
    "tests/ops/test_norm.py": "def test_norm(): pass\n",
    "tests/test_speed.py": "def test_speed(benchmark): pass\n",
    "benchmarks/utils.py": "import triton\ndef run(f):\n    return triton.testing.do_bench(f)\n",
    "benchmarks/bench_a.py": "from utils import run\nrun(print)\n",
    "benchmarks/bench_b.py": "from mylib.testing import bench_time\nbench_time(print)\n",
    "benchmarks/plot.py": "print('a plot')\n",
    "CMakeLists.txt": "add_subdirectory(perf)\n",
    "perf/CMakeLists.txt": "add_executable(sums\n  sums.cpp)\n",
    "perf/sums.cpp": "#include <benchmark/benchmark.h>\n",
    "third_party/x/tests/test_x.py": "",
}


def test_init_has_extension_modules_built_in_place(opgate):
    write(opgate.folder, {"setup.py": "setup(ext_modules=[])", "tests/test_a.py": "def test_a(): pass"})
    opgate("init")
    assert 'build = "python3 setup.py build_ext --inplace"' in files_in(opgate.folder)["opgate.toml"]


PLAIN = "def test_a(): pass\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"tests/test_a.py": PLAIN + "def test_b(benchmark): pass"}, ['pytest = "tests"\n', "ubuntu-latest"]),
        ({"tests/test_a.py": "# no cuda needed\n" + PLAIN}, ["ubuntu-latest"]),
        ({"tests/test_a.py": PLAIN, "lib.py": "DEVICE = 'cuda'"}, ["self-hosted"]),
        (
            {
                "tests/unit/test_a.py": PLAIN,
                "old/test_b.py": PLAIN,
                "pytest.ini": "[pytest]\ntestpaths = tests/unit",
            },
            ['pytest = "tests/unit"\n'],
        ),
        ({"a/tests/test_a.py": PLAIN, "b/tests/test_a.py": PLAIN}, ['"a/tests"\n', '"b/tests"\n']),
        (
            {
                "CMakeLists.txt": "set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)\n"
                "add_executable(b b.cpp)",
                "b.cpp": "#include <benchmark/benchmark.h>",
            },
            ['"build/bin/b"'],
        ),
    ],
)
def test_init_follows_the_projects_layout(opgate, files, expected):
    write(opgate.folder, files)
    opgate("init")
    written = "".join(text for name, text in files_in(opgate.folder).items() if name not in files)
    assert [words for words in expected if words not in written] == []


def test_init_names_the_tests_that_pytest_would_skip(opgate):
    write(opgate.folder, {"tests/test_a.py": PLAIN, "tests/tests_b.py": PLAIN})
    assert "`pytest`: tests/tests_b.py" in " ".join(opgate("init").stdout.split())


def test_init_finds_the_tests_and_benchmarks_that_are_there(opgate):
    tomllib = pytest.importorskip("tomllib")
    write(opgate.folder, THEIRS)
    said = opgate("init").stdout
    assert (
        "1 test file" in said and "3 benchmark scripts" in said and "plot.py calls no timing function" in said
    )
    files = files_in(opgate.folder)
    suite = tomllib.loads(files["opgate.toml"])
    assert suite["tests"] == [{"pytest": "tests"}]
    assert suite["benchmarks"] == [
        {"script": "benchmarks/bench_a.py"},
        {"script": "benchmarks/bench_b.py", "timers": ["mylib.testing.bench_time"]},
        {"script": "tests/test_speed.py"},
        {"command": "build/perf/sums"},
    ]
    assert suite["build"].endswith("--target sums")
    assert "--paired" in files[".github/workflows/opgate.yml"]


def offered(opgate, shell, line):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    words = line.split(" ")
    ask = {
        "bash": f'COMP_WORDS=("$@"); COMP_CWORD={len(words) - 1}; _opgate; echo "${{COMPREPLY[@]}}"',
        "fish": f"complete --do-complete '{line}' | cut -f1",
    }[shell]
    script = opgate("completion", shell).stdout + ask
    arguments = ["bash", *words] if shell == "bash" else []
    done = subprocess.run(
        [shell, "-c", script, *arguments], cwd=opgate.folder, capture_output=True, text=True
    )
    assert done.stderr == ""
    return set(done.stdout.split())


@pytest.mark.parametrize("shell", ["bash", "fish"])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("opgate in", {"init"}),
        ("opgate init --c", {"--cuda", "--cpp"}),
        ("opgate completion ", {"bash", "zsh", "fish"}),
        ("opgate compare --format j", {"json", "junit"}),
        ("opgate compare --format json --device c", {"cpu", "cuda"}),
    ],
)
def test_completion(opgate, shell, line, words):
    assert offered(opgate, shell, line) == words


def test_zsh_takes_its_script(opgate):
    if not shutil.which("zsh"):
        pytest.skip("needs zsh")
    script = opgate("completion", "zsh").stdout + "print $_comps[opgate]"
    env = opgate.env | {"ZDOTDIR": str(opgate.folder)}
    assert "_opgate" in subprocess.run(["zsh", "-fc", script], env=env, capture_output=True, text=True).stdout


def test_every_command_has_examples_in_its_help(opgate):
    commands = offered(opgate, "bash", "opgate ")
    assert {"check", "init", "doctor"} <= commands
    for command in commands:
        assert f"opgate {command} " in opgate(command, "--help").stdout.partition("Examples:")[2], command
