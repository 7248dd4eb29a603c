"""Made-up secrets reach no worker, build, result or report."""

import pytest
from e2e.compiled import QUICK, commit
from e2e.providers import case, suite, write

NAMES = "GITHUB_TOKEN INPUT_GITHUB-TOKEN SYSTEM_ACCESSTOKEN PGPASSWORD WANDB_API_KEY GH_PAT signing.key"
SECRETS = dict.fromkeys(NAMES.split(), "made-up-value") | {
    "PIP_INDEX_URL": "https://me:made-up-value@index.invalid/simple"
}
PROVIDER = """
    import os, opgate

    with open({log!r}, "a") as log:
        print("worker", dict(os.environ), file=log)

    @opgate.implementation("vector_add", name="mine")
    def add(a, b, out):
        if "FAIL" in os.environ:
            raise RuntimeError(os.environ[os.environ["FAIL"]].splitlines()[-1])
        out[...] = a + b
"""


def project(opgate, top=""):
    log = opgate.folder / "seen.log"
    files = {
        "opgate.toml": f"{top}\n{suite(case('vector_add', 'mine'))}",
        "kernels.py": PROVIDER.format(log=str(log)),
    }
    write(opgate.folder, files)
    return log


def test_workers_and_builds_inherit_none(opgate):
    build = f"{{ echo build; env; }} >> {opgate.folder}/seen.log"
    log = project(opgate, f"build = '{build}'\nrecord_env = ['PIP_*', 'WANDB_*']")
    commit(opgate)
    done = opgate("check", *QUICK, "--paired", "--base", "HEAD", "--format", "json", env=SECRETS, expect=None)
    seen = log.read_text()
    assert "build\n" in seen and "worker {" in seen and "https://index.invalid/simple" in done.stdout
    assert "made-up-value" not in seen + done.stdout + done.stderr


@pytest.mark.parametrize(
    "assignment",
    [
        "NGC_API_KEY=made-up-value",
        "DATABASE_URL=postgres://me:made-up-value@db.invalid/a",
        "DEPLOY_KEY=first line\nmade-up-value-of-the-second-line",
    ],
    ids=["key", "url", "lines"],
)
def test_one_that_is_handed_over_is_blanked_everywhere(opgate, assignment):
    log = project(opgate, "record_env = ['NGC_*', 'DATABASE_URL']")
    flags = ("--head-env", assignment, "--head-env", "FAIL=" + assignment.partition("=")[0])
    done = opgate("check", *QUICK, "--paired", *flags, "--format", "markdown", expect=1)
    kept = "".join(file.read_text() for file in opgate.folder.glob(".opgate/*.json"))
    assert "made-up-value" in log.read_text() and "RuntimeError" in kept
    assert "made-up-value" not in done.stdout + done.stderr + kept


def test_a_suite_cannot_record_one(opgate):
    project(opgate, "record_env = ['WANDB_API_KEY']")
    assert "WANDB_API_KEY is taken to hold a secret" in opgate("run", *QUICK, expect=2).stderr
