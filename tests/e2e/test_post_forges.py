"""The comment and the status, against strict mocks of GitHub and GitLab."""

import re
import time

import pytest
from services import verdicts
from services.forges import HEAD, OLDER, TOKEN, GitHub, GitLab
from services.server import DROP, Reply, Server
from services.verdicts import failing, passing, save

LATER = "2024-03-02T12:00:00Z"


@pytest.fixture(params=[GitHub, GitLab])
def forge(request):
    with request.param() as server:
        yield server


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def post(opgate, tmp_path):
    def run(forge, verdict, *flags, env=None, **options):
        env = forge.environment(tmp_path) | (env or {})
        done = opgate("post", save(tmp_path, verdict), "--to", forge.name, *flags, env=env, **options)
        assert TOKEN not in done.stdout + done.stderr
        return done

    return run


def first_lines(forge):
    return [comment["body"].splitlines()[0] for comment in forge.own_comments()]


def test_one_comment_and_one_status_follow_the_verdict(forge, post):
    post(forge, failing())
    assert first_lines(forge) == [f"### ❌ opgate: fail · `{verdicts.gemm(2)}` is 25.0% slower"]
    number = forge.comments[0]["id"]
    forge.head = "e" * 40
    post(forge, passing(commit=forge.head))
    assert first_lines(forge) == ["### ✅ opgate: pass · nothing got worse"]
    assert forge.comments[0]["id"] == number
    name = "opgate/kernels/nvidia-h100"
    assert [(s["sha"], s["name"], s["state"]) for s in forge.statuses] == [
        (HEAD, name, forge.red),
        (forge.head, name, "success"),
    ]


def test_the_pass_of_a_part_does_not_stand_for_the_suite(forge, post):
    post(forge, failing())
    for selection in (
        {"tags": ["quick", "gemm"]},
        {"filters": ["sum/*"]},
        {"filters": ["gemm/*"], "shard": {"index": 1, "count": 4}},
    ):
        verdict = passing()
        verdict["head"]["selection"] = selection
        post(forge, verdict)
    assert [s["name"].removeprefix("opgate/kernels/nvidia-h100") for s in forge.statuses] == [
        "",
        "/tag-gemm.quick",
        "/filter-d43761",
        "/filter-39b4ef/shard-1-of-4",
    ]
    assert "fail" in first_lines(forge)[0]


def test_undecided_is_never_green(forge, post):
    post(forge, verdicts.undecided())
    assert forge.statuses[0]["state"] in ("error", "failed")
    assert "A neighbour ran. Run it alone." in forge.comments[0]["body"]


def test_each_suite_device_and_shard_has_its_own(forge, post):
    shard = passing()
    shard["head"]["selection"] = {"shard": {"index": 1, "count": 2}}
    for verdict in 2 * [passing(), passing(device="NVIDIA A100"), passing(suite="other"), shard]:
        post(forge, verdict)
    assert len(forge.comments) == len({status["name"] for status in forge.statuses}) == 4


def test_the_comment_is_found_on_any_page(forge, post):
    for step in (failing(), passing()):
        for number in range(250):
            forge.add_comment("reviewer", f"remark {number}")
        post(forge, step)
    assert first_lines(forge) == ["### ✅ opgate: pass · nothing got worse"]


def test_quotations_and_copies_are_left_alone(forge, post):
    post(forge, failing())
    body = forge.comments.pop()["body"]
    quoted = "\n".join(f"> {line}" for line in body.splitlines())
    others = [("reviewer", quoted), ("reviewer", body), ("other[bot]", body), (forge.login, quoted)]
    for author, text in others:
        forge.add_comment(author, text)
    post(forge, passing())
    assert [comment["body"] for comment in forge.comments[:-1]] == [text for _, text in others]
    assert "opgate: pass" in forge.comments[-1]["body"]


def test_a_late_job_for_an_older_commit_sets_only_its_own_status(forge, post):
    post(forge, passing())
    done = post(forge, failing(date=LATER), "--head-commit", OLDER)
    assert "left the comment alone" in done.stderr
    assert "opgate: pass" in first_lines(forge)[0]
    assert [(s["sha"], s["state"]) for s in forge.statuses] == [(HEAD, "success"), (OLDER, forge.red)]


def test_an_older_verdict_of_the_same_commit_changes_nothing(forge, post):
    post(forge, failing(date=LATER))
    post(forge, passing())
    assert "opgate: fail" in first_lines(forge)[0]
    assert [status["state"] for status in forge.statuses] == [forge.red]


def test_3000_failures_fit_worst_first_and_count_the_rest(forge, post):
    post(forge, verdicts.flood(3000))
    (comment,) = forge.comments
    sizes = [int(size) for size in re.findall(r"^\| `gemm/cublas/f32/m=(\d+)", comment["body"], re.MULTILINE)]
    assert len(sizes) > 100
    assert sizes == list(range(2999, 2999 - len(sizes), -1))
    assert f"{3000 - len(sizes)} more failing cases left out" in comment["body"]


def test_hostile_text_keeps_to_the_limits_and_to_one_comment(forge, post):
    for _ in range(2):
        post(forge, verdicts.hostile(verdicts.HOSTILE * 500))
    assert len(forge.comments) == 1


@pytest.mark.parametrize("trouble", [DROP, Reply(502, "<html>Bad Gateway</html>")], ids=["dropped", "502"])
@pytest.mark.parametrize("arrived", [False, True])
def test_a_lost_answer_never_makes_a_second_comment(forge, post, trouble, arrived):
    forge.misbehave("POST", "/7/", trouble, after_effect=arrived)
    post(forge, failing())
    assert len(forge.comments) == 1
    assert len(forge.sent("POST", "/7/")) == (1 if arrived else 2)


def test_every_request_is_retried(forge, post):
    post(forge, failing())
    for method, part in (("GET", "/user"), ("GET", "/7/"), (forge.update_method, ""), ("POST", "/statuses")):
        forge.misbehave(method, part, Reply(503))
    post(forge, passing())
    assert "opgate: pass" in first_lines(forge)[0]
    assert forge.statuses[-1]["state"] == "success"


def test_jobs_that_race_end_with_one_comment(forge, opgate, tmp_path):
    command = ("post", save(tmp_path, failing()), "--to", forge.name)
    env = forge.environment(tmp_path)
    forge.misbehave("GET", "/7/", Reply(200, []), times=2)
    opgate(*command, env=env)
    forge.misbehave("GET", "/7/", Reply(200, []))  # the second job does not see the first one's comment yet
    opgate(*command, env=env)
    assert len(forge.sent("POST", "/7/")) == 2
    assert [comment["id"] for comment in forge.comments] == [1000]


def test_a_link_to_another_host_is_not_followed(forge, post):
    with Server() as other:
        forge.link_origin = other.url
        for step in (failing(), passing()):
            for _ in range(120):
                forge.add_comment("reviewer", "remark")
            post(forge, step)
        assert other.requests == []
    assert len(forge.own_comments()) == 1


def test_a_redirect_is_not_followed(forge, post):
    with Server() as other:
        forge.misbehave("POST", "", Reply(307, None, {"Location": other.url}), times=2)
        assert "redirect" in post(forge, passing(), expect=2).stderr
        assert other.requests == []


@pytest.mark.parametrize(("verdict", "status"), [(passing, 2), (failing, 1), (verdicts.undecided, 2)])
def test_a_refusal_names_the_permission_and_the_post_can_be_sent_again(forge, post, verdict, status):
    forge.misbehave("POST", "", Reply(403, {"message": f"{TOKEN} may not"}), times=2)
    errors = post(forge, verdict(), expect=status).stderr
    needed = ("pull-requests: write", "statuses: write") if forge.name == "github" else ("api", "Developer")
    assert all(permission in errors for permission in needed)
    assert f"opgate post verdict.json --to {forge.name}" in errors
    post(forge, verdict())
    assert len(forge.comments) == len(forge.statuses) == 1


def test_the_status_is_set_though_the_comment_fails(forge, post):
    forge.misbehave("POST", "/7/", Reply(403))
    post(forge, failing(), expect=1)
    assert [status["state"] for status in forge.statuses] == [forge.red]


def test_a_dry_run_sends_nothing(forge, post):
    printed = post(forge, failing(), "--dry-run").stdout
    assert "is 25.0% slower" in printed
    assert f"/statuses/{HEAD}" in printed
    assert forge.requests == []


@pytest.mark.parametrize("status", [403, 429])
def test_retry_after_is_obeyed(github, post, status):
    github.misbehave("POST", "/7/", Reply(status, {"message": "slow down"}, {"Retry-After": 1}))
    post(github, passing())
    first, second = github.sent("POST", "/7/")
    assert second.time - first.time >= 1


def test_a_spent_rate_limit_is_waited_out(github, post):
    reset = int(time.time()) + 2
    github.misbehave("GET", "/user", Reply(403, {}, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset}))
    post(github, passing())
    assert github.requests[1].time >= reset


def test_throttling_without_a_time_means_a_minute(github, post):
    github.misbehave("POST", "/statuses", Reply(403, {"message": "You have exceeded a secondary rate limit"}))
    errors = post(github, passing(), "--post-timeout", "30", expect=2).stderr
    assert "waiting 60 s more would pass the 30 s" in errors
    assert len(github.sent("POST", "/statuses")) == 1


def test_retries_end_at_the_time_limit(github, post):
    github.misbehave("POST", "/statuses", Reply(500), times=100)
    assert "--post-timeout" in post(github, passing(), "--post-timeout", "1", expect=2).stderr


def test_an_apps_token_learns_its_own_name(github, post):
    github.login = "gatekeeper[bot]"
    post(github, failing())
    assert "OPGATE_COMMENT_AUTHOR=gatekeeper[bot]" in post(github, passing()).stderr
    post(github, failing(), env={"OPGATE_COMMENT_AUTHOR": github.login})
    assert len(github.sent("POST", "/7/")) == 2
    assert [comment["id"] for comment in github.comments] == [1000]


def test_gitlab_retries_a_conflict_and_names_its_pipeline(post):
    with GitLab() as gitlab:
        gitlab.misbehave("POST", "/statuses", Reply(409, {"message": "Another update is in progress"}))
        post(gitlab, passing())
        assert [status["pipeline_id"] for status in gitlab.statuses] == [900]
