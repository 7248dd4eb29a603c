"""Recording runs, and asking `opgate history` about them."""

import csv
import json
import subprocess

import pytest
from e2e.past import CASE, case, commit_id, ids_of, record, result, result_files, run_ids

RUNS = [
    result(0, 1000),
    result(1, 1010, model="NVIDIA A100"),
    result(2, 1020, branch="topic", pull_request="7"),
    result(3, 1030, complete=False),
    result(4, 1040, driver="590"),
]


@pytest.fixture
def past(opgate):
    record(opgate, RUNS)
    return opgate


def test_recording_twice_changes_no_byte(past):
    def state():
        return {path: path.read_bytes() for path in (past.folder / ".opgate").rglob("*") if path.is_file()}

    before = state()
    assert "5 already there" in record(past, RUNS).stderr
    assert state() == before


@pytest.mark.parametrize(
    ("flags", "days"),
    [
        (["--branch", "top*"], [2]),
        (["--device", "A100"], [1]),
        (["--device", "cpu"], []),
        (["list", "--since", "2026-01-02", "--until", "3 Jan 2026"], [1, 2]),
        (["--commit", commit_id(3)[:7]], [3]),
        (["--verdict", "fail"], []),
        (["--verdict", "none", "--limit", "2"], [3, 4]),
    ],
)
def test_list_filters(past, flags, days):
    assert run_ids(past, *flags) == ids_of(RUNS[day] for day in days)


def test_list_says_which_runs_are_off_the_main_line(past):
    table = past("history").stdout
    assert "pull request 7" in table and "incomplete" in table
    rows = csv.DictReader(past("history", "--format", "csv").stdout.splitlines())
    assert [row["main_line"] for row in rows] == ["1", "0", "0", "1", "1"]


def test_show_gives_the_whole_result(past, validate):
    for name in (RUNS[4]["id"][:8], commit_id(4)[:8], "latest"):
        shown = past.json("history", "show", name)
        assert shown["id"] == RUNS[4]["id"]
    validate(shown, "result")
    assert shown["cases"][0]["runs"][0]["blocks_ns"] == RUNS[4]["cases"][0]["runs"][0]["blocks_ns"]
    assert "1.04 µs" in past("history", "show", "latest").stdout
    assert f"{CASE},ok,1040," in past("history", "show", "latest", "--format", "csv").stdout
    assert "no run or commit 'nope'" in past("history", "show", "nope", expect=2).stderr


def test_sql_reads_the_views(past):
    query = """SELECT time_ns, round(time_high_ns) AS high, kernel, rel_l2, rel_l2_limit, value AS driver
               FROM measurements JOIN environments USING (run_id)
               WHERE main_line ORDER BY date DESC LIMIT 1; """
    row = {"time_ns": 1040, "high": 1045, "kernel": "reduce", "rel_l2": 1e-7, "rel_l2_limit": 1e-5}
    assert past.json("history", "sql", query)["rows"] == [row | {"driver": "590"}]


def test_the_manual_names_every_column_of_every_view(past):
    manual = (past.root / "docs" / "history.md").read_text()
    for view in ("runs", "measurements", "findings", "environments"):
        (line,) = (line for line in manual.splitlines() if line.startswith(f"| `{view}`"))
        for column in past.json("history", "sql", f"PRAGMA table_info({view})")["rows"]:
            assert f"`{column['name']}`" in line


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("DELETE FROM stored_runs", "only reads"),
        ("SELECT 1; DROP VIEW runs", "only reads"),
        ("ATTACH 'other.db' AS other", "only reads"),
        ("VACUUM INTO 'other.db'", "only reads"),
        ("PRAGMA user_version = 9", "only reads"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("SELECT * FROM rnus", "no such table: rnus"),
    ],
)
def test_sql_refuses(past, query, complaint):
    assert complaint in past("history", "sql", query, expect=2).stderr
    assert run_ids(past) == ids_of(RUNS) and not (past.folder / "other.db").exists()


@pytest.mark.parametrize(
    ("flags", "left"),
    [
        (["--off-main-line"], [0, 1, 4]),
        (["--before", "2026-01-03"], [2, 3, 4]),
        (["--keep", "1"], [1, 3, 4]),
        (["--keep", "1", "--before", "2026-01-02"], [1, 2, 3, 4]),
        (["--keep", "1", "--dry-run"], [0, 1, 2, 3, 4]),
    ],
)
def test_prune_removes_rows_and_files(past, flags, left):
    past("history", "prune", *flags)
    assert run_ids(past) == ids_of(RUNS[day] for day in left)
    assert len(result_files(past.folder)) == len(left)
    assert past.json("history", "sql", "SELECT count(*) AS n FROM measurements")["rows"] == [{"n": len(left)}]


def test_prune_needs_a_rule_and_takes_no_filter(past):
    past("history", "prune", expect=2)
    past("history", "--branch", "topic", "prune", "--before", "2030-01-01", expect=2)
    assert run_ids(past) == ids_of(RUNS)


@pytest.mark.parametrize("words", [("show", "latest"), ("sql", "SELECT 1"), ("rebuild",), ("sync",)])
def test_a_filter_of_the_list_is_never_ignored(past, words):
    assert "none of the list's filters" in past("history", "--verdict", "fail", *words, expect=2).stderr


def test_a_query_makes_no_history(opgate):
    for command in (["history"], ["trend"], ["report"], ["history", "prune", "--keep", "1"]):
        assert "there is no history" in opgate(*command, expect=2).stderr
    assert list(opgate.folder.iterdir()) == []


def test_two_databases_in_one_folder_stay_apart(opgate):
    record(opgate, RUNS[:1], "--db", "a.db")
    record(opgate, RUNS[1:], "--db", "é b.db")
    opgate("history", "--db", "a.db", "rebuild")
    assert run_ids(opgate, "--db", "a.db") == ids_of(RUNS[:1])
    assert run_ids(opgate, "--db", "é b.db") == ids_of(RUNS[1:])


def test_one_bad_file_stops_an_import_before_it_records(opgate):
    (opgate.folder / "good.csv").write_text("case,time_ns\na,5\n")
    (opgate.folder / "bad.csv").write_text("case,time_ns\na,fast\n")
    assert "bad.csv:2" in opgate("import", "good.csv", "bad.csv", expect=2).stderr
    assert not (opgate.folder / ".opgate").exists()


def test_import_flags_fill_what_a_file_lacks(opgate):
    (opgate.folder / "run.csv").write_text("case,time_ns\na,5\n")
    for commit in ("one", "two", "two"):
        opgate("import", "run.csv", "--commit", commit, "--model", "L4", "--date", "2026-03-01")
    runs = opgate.json("history")["runs"]
    assert [(run["commit_id"], run["device"]) for run in runs] == [("two", "l4"), ("one", "l4")]


def test_a_suite_that_runs_often_shares_a_dictionary_that_zstd_reads(opgate):
    runs = [result(day, [case(1000 + day, f"{CASE}{'0' * 2000}{i}") for i in range(16)]) for day in range(23)]
    record(opgate, runs)
    (dictionary,) = opgate.folder.glob(".opgate/*/*/dictionary.json")
    files = list(dictionary.parent.glob("*.zst"))
    texts = [subprocess.check_output(["zstd", "-dc", "-D", dictionary, file]) for file in files]
    assert ids_of(map(json.loads, texts)) == ids_of(runs[20:])
    opgate("history", "prune", "--keep", "1")
    opgate("history", "rebuild")
    assert opgate.json("history", "show", "latest")["id"] == runs[-1]["id"]
    opgate("history", "prune", "--before", "2030-01-01")
    assert not dictionary.parent.exists()


def test_import_in_a_repository_checks_its_ref_and_leaves_git_clean(opgate):
    (opgate.folder / "times.csv").write_text("case,time_ns\na,1\n")
    opgate.git("init", "-q", "-b", "main")
    opgate.git("add", "times.csv")
    opgate.git("commit", "-q", "-m", "Start")
    assert "'mian'" in opgate("import", "times.csv", "--commit", "mian", expect=2).stderr
    opgate("import", "times.csv", "--commit", "0123abc", "--model", "NVIDIA H100")
    assert len(run_ids(opgate, "--device", "cuda")) == 1
    assert opgate.git("status", "--porcelain") == ""


def test_no_output_is_written_over_a_result_file(past):
    kept = result_files(past.folder)[0]
    before = kept.read_bytes()
    assert "result files" in past("report", "-o", kept, expect=2).stderr
    assert kept.read_bytes() == before
