"""A base that is a git ref has all of its commit, whatever the clone, and stays whole while it is used."""

import shutil
import signal

import pytest
from e2e import compiled, scripted
from e2e.compiled import QUICK, commit, set_version, versions_paired

LOCAL_SUBMODULES = ("-c", "protocol.file.allow=always")


def two_commits(opgate, folder, **options):
    compiled.write_project(folder, **options)
    commit(opgate, folder)
    set_version(folder, "new")
    commit(opgate, folder)
    return folder


def clone_of(opgate, origin, *flags):
    for setting in ("uploadpack.allowFilter", "uploadpack.allowAnySHA1InWant"):
        opgate.git("config", setting, "true", cwd=origin)
    opgate.git("clone", "-q", *flags, origin.as_uri(), "clone")
    return opgate.folder / "clone"


@pytest.mark.parametrize("flag", ["--filter=blob:none", "--filter=tree:0", "--depth=2"])
def test_a_partial_or_shallow_clone(opgate, flag):
    clone = clone_of(opgate, two_commits(opgate, opgate.folder / "origin"), flag)
    assert versions_paired(opgate, "HEAD~1", cwd=clone) == ("old", "new")


def test_a_sparse_clone_whose_base_needs_a_file_outside_its_patterns(opgate):
    origin = opgate.folder / "origin"
    compiled.write_project(origin)
    (origin / "retired").mkdir()
    (origin / "lib/version.h").rename(origin / "retired/version.h")
    (origin / "lib/version.h").write_text('#include "../retired/version.h"\n')
    commit(opgate, origin)
    set_version(origin, "new")
    commit(opgate, origin)
    clone = clone_of(opgate, origin, "--filter=blob:none", "--sparse")
    opgate.git("sparse-checkout", "set", "lib", cwd=clone)
    assert versions_paired(opgate, "HEAD~1", cwd=clone) == ("old", "new")
    assert not (clone / "retired").exists()


def test_a_partial_clone_that_cannot_fetch_is_an_error(opgate):
    clone = clone_of(opgate, two_commits(opgate, opgate.folder / "origin"), "--filter=blob:none")
    shutil.rmtree(opgate.folder / "origin")
    error = opgate("check", *QUICK, "--paired", "--base", "HEAD~1", cwd=clone, expect=2).stderr
    assert "lacks files of the commit" in error


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_lfs_files_come_from_the_store_or_the_remote_and_never_stay_pointers(opgate):
    origin = opgate.folder / "origin"
    opgate.env["GIT_CONFIG_GLOBAL"] = str(opgate.folder / "gitconfig")
    opgate.git("lfs", "install", "--skip-repo")
    opgate.git("init", "-q", "-b", "main", origin)
    opgate.git("lfs", "track", "*.h", cwd=origin)
    clone = clone_of(opgate, two_commits(opgate, origin))
    assert versions_paired(opgate, "HEAD~1", cwd=origin) == ("old", "new")
    (origin / ".git/lfs").rename(origin / ".git/elsewhere")
    error = opgate("check", *QUICK, "--paired", "--base", "HEAD~1", cwd=clone, expect=2).stderr
    assert "lib/version.h is kept in Git LFS" in error
    shutil.copytree(origin / ".git/elsewhere", origin / ".git/lfs", dirs_exist_ok=True)
    assert versions_paired(opgate, "HEAD~1", cwd=clone) == ("old", "new")


@pytest.mark.parametrize("change", ["moved", "absorbed"])
def test_a_submodule_is_taken_from_disk_when_its_remote_is_gone(opgate, change):
    top, remote = opgate.folder / "top", opgate.folder / "remote"
    compiled.write_project(top)
    (top / "lib").rename(remote)
    commit(opgate, remote)
    commit(opgate, top)
    opgate.git(*LOCAL_SUBMODULES, "submodule", "-q", "add", remote, "lib", cwd=top)
    commit(opgate, top)
    set_version(top, "new")
    if change == "moved":
        commit(opgate, top / "lib")
    else:
        opgate.git("rm", "-q", "--cached", "lib", cwd=top)
        (top / "lib/.git").unlink()
        (top / ".gitmodules").unlink()
    commit(opgate, top)
    shutil.rmtree(remote)
    assert versions_paired(opgate, "HEAD~1", cwd=top) == ("old", "new")


@pytest.mark.parametrize("damage", ["deleted", "overwritten"])
def test_a_cached_base_that_is_damaged_is_built_again(opgate, damage):
    folder = two_commits(opgate, opgate.folder)
    versions_paired(opgate, "HEAD~1")
    (library,) = folder.glob(".opgate/checkouts/*/build/libkernel.so")
    library.unlink()
    if damage == "overwritten":
        shutil.copy(folder / "build/libkernel.so", library)
    assert versions_paired(opgate, "HEAD~1") == ("old", "new")


def signalling_build(started):
    """A build that, in a cached tree alone, says that it has started and then waits."""
    return f"case $PWD in */checkouts/*) echo $$ > {started}; sleep 600;; esac; {scripted.BUILD_COMMAND}"


def test_an_interrupt_while_the_base_builds_keeps_the_measured_run(opgate):
    started = opgate.folder / "build/started"
    scripted.project(opgate.folder, {"mine": "add"}, build=signalling_build(started))
    scripted.record_baseline(opgate)
    (opgate.folder / ".gitignore").write_text("build/\n")
    commit(opgate)
    # A merged acceptance that covers a finding makes the gate run the base after the head.
    accept = "[[accept]]\ncases = '*'\nfinding = 'over-tolerance'\nup_to = 1e30\nreason = 'Known.'\n"
    scripted.project(opgate.folder, {"mine": "add miss"}, build=signalling_build(started))
    with (opgate.folder / "opgate.toml").open("a") as suite:
        suite.write(accept + accept.replace("over-tolerance", "less-accurate"))
    commit(opgate)
    (opgate.folder / "build/libscripted.so").touch()
    flags = ("--base", "HEAD", "--result", "build/result.json", "-o", "build/verdict.json")
    with opgate.start("check", *QUICK, *flags) as gate:
        scripted.logged_process(started)
        gate.send_signal(signal.SIGINT)
        assert gate.wait(30) == 130
    result = scripted.read_json(opgate.folder / "build/result.json")
    assert result["complete"] and [case["id"] for case in result["cases"]] == [scripted.case_id("mine")]
    assert scripted.read_json(opgate.folder / "build/verdict.json")["verdict"] != "pass"
    assert result["id"] in {run["run_id"] for run in opgate.json("history")["runs"]}
