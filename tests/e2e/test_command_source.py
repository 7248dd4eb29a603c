"""Programs that time their own benchmarks, as cases."""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT
from e2e.benchmarks import Project, found, names
from e2e.compiled import commit

GOOGLE_BENCHMARK = """
    #include <benchmark/benchmark.h>
    #include <fstream>
    static void wait(benchmark::State& state) {
      std::ofstream(getenv("RUNS"), std::ios::app) << state.range(0) << "\\n";
      for (auto _ : state) state.SetIterationTime(state.range(0) == SLOW ? 3e-3 : 1e-3);
    }
    BENCHMARK(wait)->Name("wait<int>(a+b)")->Arg(8)->Arg(16)->UseManualTime()->Iterations(3);
    BENCHMARK_MAIN();
"""
# It prints seeded noise of 3% round a table's times, and notes its arguments.
PRINTER = """
    import os, random, sys
    runs = open(os.environ["RUNS"], "a+")
    print(*sys.argv[1:], file=runs)
    random.seed(runs.tell())
    times = {"add": 10.0, "mul": 20.0}
    for op, us in times.items():
        us *= random.gauss(1, 0.03)
        print(LINE)
"""
FORMS = {
    "csv": ("f'{op},{us}'", "case,time_us", ""),
    "markdown": ("f'| {op} | f32 | {us:.2f} ± 0.1 |'", "| op | type | latency |\\n|---|---|--:|", "columns"),
    "aligned": ("f'  {op}     f32     {us:.2f} us'", "log line\\n  op      type    latency", "columns"),
    "pattern": (r"f'  {op}(f32):  9 runs - \033[1;34m{us:8.2f} us/run\033[0m'", "Backend 1/1", "pattern"),
}
KEYS = {
    "": "",
    "columns": 'columns = { case = ["op", "type"], time = "latency" }\nunit = "us"\n',
    "pattern": r"pattern = '(?P<op>\w+)\((?P<type>\w+)\):.* - +(?P<time>[\d.]+) (?P<unit>\w+)/run'" + "\n",
}
COMMAND = ("--command", "python3 bench.py")


def printer_project(opgate, form="csv", table=False):
    opgate.env["RUNS"] = str(opgate.folder / "runs")
    line, header, keys = FORMS[form]
    program = f"    print('{header}')\n" + PRINTER.replace("LINE", line)
    suite = f'[[benchmarks]]\ncommand = "python3 bench.py"\n{KEYS[keys]}' if table else ""
    project = Project(opgate, {"bench.py": program}, suite)
    project.write({"opgate.toml": suite})
    commit(opgate)
    return project


@pytest.mark.parametrize("form", FORMS)
def test_unchanged_passes_and_a_fifth_more_fails(opgate, form, validate):
    project = printer_project(opgate, form, table=True)
    verdict = project.check()
    assert all(case["id"].startswith("command/bench.py::") for case in verdict["cases"])
    assert verdict["cases"][0]["head"]["time_ns"]["value"] == pytest.approx(1e4, rel=0.1)
    project.edit("bench.py", "20.0", "24.0")
    verdict = project.check(expect=1)
    validate(verdict, "verdict")
    assert found(verdict) == {("mul" if form == "csv" else "mul/f32", "slower")}
    assert len(verdict["cases"][1]["head"]["runs"]) >= 5


def has_google_benchmark():
    probe = ["c++", "-E", "-x", "c++", "-include", "benchmark/benchmark.h", "/dev/null"]
    return subprocess.run(probe, capture_output=True).returncode == 0


@pytest.mark.skipif(not has_google_benchmark(), reason="needs Google Benchmark")
def test_google_benchmark_runs_again_for_the_open_cases_alone(opgate):
    runs = opgate.folder / "runs"
    opgate.env["RUNS"] = str(runs)
    project = Project(opgate, {"bench.cpp": GOOGLE_BENCHMARK, "slow": "0", ".gitignore": "/bench\n"})
    build = "c++ -DSLOW=$(cat slow) bench.cpp -lbenchmark -o bench"
    project.write({"slow": "16"})
    subprocess.run(build, shell=True, cwd=project.folder, check=True)
    assert "--build" in project.error("--command", "./bench")
    verdict = project.check("--command", "./bench", "--build", build, expect=1)
    assert found(verdict) == {("wait<int>(a+b)/16/iterations:3/manual_time", "slower")}
    assert [runs.read_text().split().count(size) for size in ("8", "16")] == [6, 10]
    project.edit("bench.cpp", "3e-3", "4e-3")
    assert "old code" in opgate("run", "--device", "cpu", "--command", "./bench", expect=2).stderr


def test_nvbench_is_narrowed_through_its_axes(opgate):
    program = """
        import json, os, sys
        print(*sys.argv[3:], file=open(os.environ["RUNS"], "a"))
        def state(name, s):
            mean = {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": s}]}
            return {"name": f"Device=0 {name}", "device": 0, "summaries": [mean]}
        states = [state("T=I8 Size=2^10", 1e-3), state("T=unsigned int Size=2^20", 2e-3)]
        benchmarks = [{"name": "copy", "states": states}]
        json.dump({"devices": [{"id": 0}], "benchmarks": benchmarks}, open(sys.argv[2], "w"))
    """
    runs = opgate.folder / "runs"
    opgate.env["RUNS"] = str(runs)
    project = Project(opgate, {"bench.py": program})
    project.edit("bench.py", "2e-3", "6e-3")
    verdict = project.check("--command", "python3 bench.py --json {out}", expect=1)
    assert found(verdict) == {("copy/T=unsigned int Size=2^20", "slower")}
    assert runs.read_text().splitlines()[-1] == "-b copy -a T=unsigned int -a Size[pow2]=20"


@pytest.mark.skipif(not shutil.which("hyperfine"), reason="needs hyperfine")
def test_hyperfine(opgate):
    project = Project(opgate, {"app.sh": "sleep 0.01\n"})
    project.write({"app.sh": "sleep 0.1\n"})
    verdict = project.check("--command", "hyperfine -N -r 2 --export-json {out} 'sh app.sh'", expect=1)
    assert found(verdict) == {("sh app.sh", "slower")}


@pytest.mark.parametrize("prefix", ["", "PYTHONPATH=bench "])
def test_the_base_imports_its_own_copy_of_an_editable_install(opgate, prefix):
    venv = opgate.folder / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    program = "import mine\nprint(f'case,time_us\\nadd,{mine.US}')\n"
    project = Project(opgate, {"python/mine.py": "US = 1\n", "bench.py": program})
    (next(venv.glob("lib/*/site-packages")) / "mine.pth").write_text(str(project.folder / "python"))
    opgate.env["OPGATE_PYTHON"] = str(venv / "bin/python")
    project.write({"python/mine.py": "US = 30\n"})
    assert found(project.check("--command", f"{prefix}{venv}/bin/python bench.py", expect=1)) == {
        ("add", "slower")
    }


def test_a_program_that_both_sides_build_into_one_place_and_a_failed_step_are_errors(opgate):
    program = opgate.folder / "outside"
    project = Project(opgate, {"figures.csv": "case,time_us\nadd,1\n"})
    flags = ("--command", f"{program} figures.csv", "--build", f"cp /bin/cat {program}")
    shutil.copy("/bin/cat", program)
    assert "built outside the checkout" in project.error(*flags)
    assert "exited with status 1" in project.error("--command", "false; cat figures.csv")
    assert "very same figures" in str(project.check("--command", "cat figures.csv"))


def test_llama_bench(opgate):
    project = Project(opgate, {})
    result = project.run("--command", f"cat {ROOT}/tests/formats/data/llama-bench.json")
    assert names(result) == [
        "tiny 1B Q4_0/pp512/n_threads=8,n_gpu_layers=99",
        "tiny 1B Q4_0/tg128/n_threads=8,n_gpu_layers=99,flash_attn=1",
    ]
    assert result["cases"][0]["time_ns"]["value"] == pytest.approx(2e8)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo broken >&2; exit 3", "exited with status 3: broken"),
        ("./no-such-program", "No such file"),
        ("true", "gave no case"),
        ("echo all done", "`pattern`"),
        ("true {out}", "wrote nothing"),
    ],
)
def test_a_command_that_gives_nothing_is_an_error(opgate, command, cause):
    assert cause in Project(opgate, {}).error("--command", command)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("pattern = '(?P<time>'", "is wrong after"),
        ("pattern = '(?P<case>x)'", "no group for the figure"),
        ("pattern = '(?P<case>x)(?P<time>1)'", "no group `unit`"),
        ("pattern = '(?P<case>x)(?P<time>1)'\nunit = 'us'", "matches nothing"),
        ("script = 'x.py'", "either 'script' or 'command'"),
        ("timers = 'x.y'", "'timers' is for a 'script'"),
    ],
)
def test_a_wrong_table_is_an_error(opgate, keys, cause):
    assert cause in Project(opgate, {}, f"[[benchmarks]]\ncommand = 'echo text'\n{keys}\n").error()


def test_a_lost_case_is_missing_a_new_program_is_new_and_a_broken_base_is_undecided(opgate):
    project = printer_project(opgate)
    project.write({"added.py": (project.folder / "bench.py").read_text()})
    assert found(project.check("--command", "python3 added.py"), fails=False) == {
        ("add", "new"),
        ("mul", "new"),
    }
    project.edit("bench.py", '"add": 10.0, ', "")
    assert found(project.check(*COMMAND, expect=1)) == {("add", "missing")}
    project.edit("bench.py", "import os", "import nothing, os")
    commit(opgate)
    project.edit("bench.py", "nothing, ", "")
    assert found(project.check(*COMMAND, expect=3), fails=False) == {("mul", "base-crashed")}


def test_a_stored_baseline_and_bisect(opgate):
    project = printer_project(opgate)
    cpu = ("--device", "cpu", *COMMAND)
    opgate("baseline", "update", *cpu)
    (baseline,) = (project.folder / "baselines").iterdir()
    assert len(json.loads(baseline.read_text())["cases"][0]["runs"]) >= 3
    commit(opgate)
    opgate("check", *cpu)
    project.edit("bench.py", "20.0", "30.0")
    commit(opgate)
    guilty = opgate.git("rev-parse", "HEAD")
    project.write({"README": "later"})
    commit(opgate)
    assert found(opgate.json("check", *cpu, expect=1)) == {("mul", "slower")}
    assert guilty[:8] in opgate("bisect", "HEAD~3", "HEAD", *cpu).stdout


def test_a_program_that_fails_inside_a_pipe_is_an_error(opgate):
    project = Project(opgate, {"bench.sh": "printf 'case,time_ns\\na,100\\n'; exit 0"})
    project.edit("bench.sh", "exit 0", "exit 7")
    assert "status 7" in project.error("--command", "sh bench.sh | cat")
