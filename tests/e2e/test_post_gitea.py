"""Against a real Gitea, which also shows what a forge's renderer makes of the comment."""

import json
from html.parser import HTMLParser

import pytest
from services import verdicts
from services.gitea import USER, running_gitea, wait_for
from services.project import HONEST, SLOPPY, commit_kernel, start_project
from services.tools import require_tool

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def gitea():
    with running_gitea(require_tool("gitea")) as server:
        yield server


@pytest.fixture(scope="module")
def other_pull(gitea):
    """The flags that post to an open pull request."""
    gitea.api("/user/repos", {"name": "other", "auto_init": True, "default_branch": "main"})
    made = gitea.api(f"/repos/{USER}/other/contents/a.txt", {"content": "YQ==", "new_branch": "change"})
    gitea.api(f"/repos/{USER}/other/pulls", {"base": "main", "head": "change", "title": "A change"})
    place = ("--repository", f"{USER}/other", "--pull-request", 1, "--head-commit", made["commit"]["sha"])
    return ("--to", "gitea", "--api-url", gitea.url, *place)


def test_a_regression_is_red_and_its_fix_turns_the_same_comment_green(gitea, opgate, tmp_path):
    repository = f"{USER}/kernels"
    api = f"/repos/{repository}"

    def gate(commit, expect):
        (tmp_path / "event.json").write_text(json.dumps({"pull_request": gitea.api(f"{api}/pulls/1")}))
        job = {
            "GITHUB_API_URL": f"{gitea.url}/api/v1",
            "GITHUB_REPOSITORY": repository,
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "GITEA_TOKEN": gitea.token,
        }
        command = ("check", "--device", "cpu", "--base", "main", "--paired", "--post", "gitea")
        opgate(*command, "-o", f"{commit}.json", env=job, expect=expect)
        (comment,) = gitea.api(f"{api}/issues/1/comments")
        (status,) = gitea.api(f"{api}/commits/{commit}/status")["statuses"]
        return comment, status["status"]

    gitea.api("/user/repos", {"name": "kernels", "default_branch": "main"})
    start_project(opgate)
    regression = commit_kernel(opgate, SLOPPY)
    opgate.git("push", gitea.remote(repository), "main", "change")
    wait_for(lambda: len(gitea.api(f"{api}/branches") or []) == 2, "the branches")
    gitea.api(f"{api}/pulls", {"base": "main", "head": "change", "title": "Add in half precision"})
    red, state = gate(regression, expect=1)
    assert state == "failure"
    assert red["body"].startswith("### ❌ opgate: fail · `vector_add/mine/f32/n=")
    assert "Over the error limit: 3 cases" in red["body"]

    fix = commit_kernel(opgate, HONEST)
    opgate.git("push", gitea.remote(repository), "change")
    wait_for(lambda: gitea.api(f"{api}/pulls/1")["head"]["sha"] == fix, "the push")
    green, state = gate(fix, expect=0)
    assert (green["id"], state) == (red["id"], "success")
    assert green["body"].startswith("### ✅ opgate: pass")

    late = ("--to", "gitea", "--api-url", gitea.url, "--repository", repository, "--pull-request", 1)
    opgate("post", f"{regression}.json", *late, env={"GITEA_TOKEN": gitea.token})
    assert [comment["body"] for comment in gitea.api(f"{api}/issues/1/comments")] == [green["body"]]


def test_a_missing_scope_is_named(gitea, other_pull, opgate, tmp_path):
    token = gitea.new_token("read:user,read:issue,read:repository")
    verdict = verdicts.save(tmp_path, verdicts.passing())
    errors = opgate("post", verdict, *other_pull, env={"GITEA_TOKEN": token}, expect=2).stderr
    assert "needs the scope write:issue" in errors
    assert "needs the scope write:repository" in errors


def test_an_unknown_pull_request_and_commit_are_named_without_retries(gitea, other_pull, opgate, tmp_path):
    verdict = verdicts.save(tmp_path, verdicts.passing())
    flags = (*other_pull[:6], "--pull-request", 99)
    errors = opgate("post", verdict, *flags, env={"GITEA_TOKEN": gitea.token}, expect=2).stderr
    assert "cannot read pull request 99" in errors
    assert "has no commit" in errors
    assert "trying again" not in errors


def test_nothing_of_a_strangers_comes_alive(gitea, other_pull, opgate, tmp_path):
    def structure(text):
        verdict = verdicts.save(tmp_path, verdicts.hostile(text))
        opgate("post", verdict, *other_pull, "--report-name", "gate", env={"GITEA_TOKEN": gitea.token})
        (comment,) = gitea.api(f"/repos/{USER}/other/issues/1/comments")
        html = gitea.fetch(
            "/api/v1/markup", {"Text": comment["body"], "Mode": "comment", "Context": f"/{USER}/other"}
        )
        tags = []
        parser = HTMLParser()
        parser.handle_starttag = lambda tag, _: tags.append(tag)
        parser.feed(html)
        return [tag for tag in tags if tag != "code"]

    harmless = structure("plain\nwords")
    assert {"table", "details"} < set(harmless)
    assert not {"a", "img"} & set(harmless)
    # Gitea wraps an emoji character in a tag, and shows the same character.
    assert structure(verdicts.HOSTILE.replace("@admin", f"@{USER}").replace("😀", "")) == harmless
