"""Made-up results and repositories for the tests of the history."""

import datetime
import hashlib
import json
import subprocess

CASE = "sum/mine/f32/n=4096"


def commit_id(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


def date_of(day):
    moment = datetime.datetime(2026, 1, 1) + datetime.timedelta(days=day)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def case(time, name=CASE, error=1e-7, limit=1e-5, kernel="reduce", **more):
    rel_l2 = {"value": error, "low": error * 0.9, "high": error * 1.1}
    return {
        "id": name,
        "status": "ok",
        "time_ns": {"value": time, "low": time * 0.995, "high": time * 1.005},
        "runs": [{"blocks_ns": [[time] * 5] * 4}],
        "kernels": [kernel],
        "accuracy": {"outputs": [{"output": "out", "rel_l2": rel_l2, "default_limits": {"rel_l2": limit}}]},
    } | more


def result(day, cases, commit=None, model="NVIDIA H100", card="GPU-1", driver="580", timer="cupti", **more):
    """`cases` is a list, or the time of one case. `more` goes into the source, or the result itself."""
    source = {key: more.pop(key) for key in ("branch", "pull_request", "dirty") if key in more}
    device = {"kind": "cuda", "model": model, "uuid": card}
    document = {
        "schema_version": 1,
        "date": date_of(day),
        "complete": True,
        "source": {"commit": commit_id(day) if commit is None else commit, "branch": "main"} | source,
        "environment": {"device": device, "timer": timer, "versions": {"driver": driver}},
        "cases": cases if isinstance(cases, list) else [case(cases)],
    } | more
    return {"id": hashlib.md5(json.dumps(document).encode()).hexdigest()} | document


def save(folder, results):
    paths = [folder / "incoming" / f"{one['id']}.json" for one in results]
    paths[0].parent.mkdir(exist_ok=True)
    for path, one in zip(paths, results, strict=True):
        path.write_text(json.dumps(one))
    return paths


def record(opgate, results, *flags, **options):
    return opgate("import", *save(opgate.folder, results), *flags, **options)


def run_ids(opgate, *flags, **options):
    return {run["run_id"] for run in opgate.json("history", *flags, **options)["runs"]}


def ids_of(results):
    return {one["id"] for one in results}


def result_files(folder):
    return sorted((folder / ".opgate" / "history.db.results").glob("*/*.zst"))


def make_commits(opgate, count):
    """A new repository with that many empty commits on main, oldest first."""
    opgate.git("init", "-q", "-b", "main")
    script = "".join(
        f"commit refs/heads/main\ncommitter opgate tests <tests@example.invalid> {1_700_000_000 + i} +0000\n"
        "data 0\n\n"
        for i in range(count)
    )
    command = ["git", "fast-import", "--quiet"]
    subprocess.run(command, input=script, text=True, cwd=opgate.folder, env=opgate.env, check=True)
    return opgate.git("rev-list", "--reverse", "main").split()
