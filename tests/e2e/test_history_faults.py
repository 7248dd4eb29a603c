"""Whatever happens while a run is recorded, every earlier run stays whole."""

import random
import resource
import sqlite3
import time
from contextlib import closing

import pytest
from e2e.obstacles import obey_permissions
from e2e.past import CASE, case, ids_of, record, result, result_files, run_ids, save

EARLIER = [result(day, 1000 + day) for day in range(3)]


@pytest.fixture
def db(opgate):
    record(opgate, EARLIER)
    return opgate.folder / ".opgate" / "history.db"


def assert_whole(opgate, db, runs):
    assert run_ids(opgate) >= ids_of(runs)
    with closing(sqlite3.connect(db)) as index:
        assert index.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert (
            index.execute("SELECT sum(cases) FROM runs").fetchone()
            == index.execute("SELECT count(*) FROM measurements").fetchone()
        )
    opgate("history", "rebuild")
    assert run_ids(opgate) >= ids_of(runs)


def test_a_hundred_kills_at_random_moments(opgate, db):
    runs = [result(10 + day, [case(1000, f"{CASE}{i}") for i in range(3)]) for day in range(101)]
    first, *files = save(opgate.folder, runs)
    started = time.monotonic()
    opgate("import", first)
    duration, rng, finished = time.monotonic() - started, random.Random(1), [runs[0]]
    for run, file in zip(runs[1:], files, strict=True):
        with opgate.start("import", file) as writer:
            time.sleep(rng.uniform(0, 1.3 * duration))
            writer.kill()
            assert writer.wait() in (0, -9), writer.stderr.read()
        if writer.returncode == 0:
            finished.append(run)
    assert_whole(opgate, db, EARLIER + finished)
    opgate("import", *files)
    assert run_ids(opgate) == ids_of(EARLIER + runs)


def test_a_file_that_a_killed_writer_left_without_rows_is_indexed_by_the_next(opgate, db):
    index = db.read_bytes()
    record(opgate, [result(5, 1000)])
    db.write_bytes(index)
    record(opgate, [result(6, 1000)])
    assert len(run_ids(opgate)) == 5


def test_sixteen_writers_make_and_fill_one_database(opgate):
    runs = [result(day, 1000) for day in range(17)]
    shared, *own = save(opgate.folder, runs)
    for writer in [opgate.start("import", file, shared) for file in own]:
        _, errors = writer.communicate()
        assert writer.returncode == 0, errors
    assert len(result_files(opgate.folder)) == len(runs)
    assert_whole(opgate, opgate.folder / ".opgate" / "history.db", runs)


@pytest.mark.parametrize("room", [0, 100, 5000, 40_000])
def test_a_full_disk(opgate, db, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    late = [result(9, [case(1000, f"{CASE}{i}") for i in range(50)])]
    assert "error: cannot" in record(opgate, late, preexec_fn=limit, expect=2).stderr
    opgate("history", "rebuild", preexec_fn=limit, expect=2)
    assert not db.with_suffix(".db.new").exists()
    assert_whole(opgate, db, EARLIER)
    record(opgate, late)
    assert run_ids(opgate) == ids_of(EARLIER + late)


def test_a_read_only_history_is_read_and_refuses_a_run(opgate, db):
    for path in [db.parent, *db.parent.rglob("*")]:
        path.chmod(0o555)
    refusal = record(opgate, [result(9, 1000)], preexec_fn=obey_permissions, expect=2).stderr
    assert "Permission denied" in refusal and "--db" in refusal
    assert run_ids(opgate, preexec_fn=obey_permissions) == ids_of(EARLIER)
    opgate("trend", preexec_fn=obey_permissions)


@pytest.mark.parametrize("kept", [0, 50, 4096, 30_000, -1])
def test_a_cut_database_is_reported_and_rebuilt(opgate, db, kept):
    trend = opgate.json("trend")
    db.write_bytes(db.read_bytes()[:kept])
    for command in (["history"], ["trend"], ["import", *save(opgate.folder, [result(9, 1000)])]):
        assert "is damaged" in opgate(*command, expect=2).stderr
    assert "Indexed 3 runs" in opgate("history", "rebuild").stdout
    assert opgate.json("trend") == trend


def test_overwritten_pages_are_reported_and_rebuilt(opgate, db):
    whole = db.read_bytes()
    db.write_bytes(whole[:8192].ljust(len(whole), b"x"))
    assert "opgate history rebuild" in opgate("trend", expect=2).stderr
    opgate("history", "rebuild")
    assert run_ids(opgate) == ids_of(EARLIER)


def test_a_lost_database_comes_back_by_itself(opgate, db):
    db.unlink()
    assert run_ids(opgate) == ids_of(EARLIER)


def test_a_cut_result_file_is_named_and_costs_no_other_run(opgate, db):
    cut = result_files(opgate.folder)[0]
    cut.write_bytes(cut.read_bytes()[:-3])
    errors = opgate("history", "rebuild", expect=2).stderr
    assert f"{cut.name} is damaged or cut short" in errors
    assert len(run_ids(opgate)) == 2 and len(run_ids(opgate, "--db", f"{db}.old")) == 3
    assert "cannot be read: 1" in opgate("trend").stdout
    record(opgate, EARLIER)
    assert_whole(opgate, db, EARLIER)


def test_a_newer_database_is_refused_by_name_and_left_untouched(opgate, db):
    with closing(sqlite3.connect(db)) as index:
        index.execute("PRAGMA user_version = 99")
    before = db.read_bytes()
    new = save(opgate.folder, [result(9, 1000)])
    for command in (
        ["history"],
        ["history", "rebuild"],
        ["history", "prune", "--keep", "1"],
        ["import", *new],
    ):
        assert "history.db has version 99" in opgate(*command, expect=2).stderr
    assert db.read_bytes() == before and len(result_files(opgate.folder)) == 3


def test_another_programs_file_is_left_alone(opgate):
    (opgate.folder / "notes.txt").write_text("Not a database, and long enough to be looked at. " * 20)
    with closing(sqlite3.connect(opgate.folder / "other.db")) as other:
        other.execute("CREATE TABLE theirs (x)")
    for name in ("notes.txt", "other.db"):
        before = (opgate.folder / name).read_bytes()
        assert f"{name} is not a" in record(opgate, EARLIER, "--db", name, expect=2).stderr
        opgate("history", "rebuild", "--db", name, expect=2)
        assert (opgate.folder / name).read_bytes() == before
    assert not list(opgate.folder.glob("*.results"))
