"""`opgate merge`: shards become one result and one verdict, or are refused."""

import hashlib
import json

import pytest
from services.verdicts import finding, gemm, judged, save, verdict_of

SIZES = ([1, 10], [2], [])
LOOSENED = finding(
    "tolerance-loosened", gemm(2), "The limit rose.", accepted=True, reason="Less precise inputs."
)


def shard_verdicts(ratios=None):
    digest = hashlib.sha256("\n".join(sorted(gemm(n) for part in SIZES for n in part)).encode()).hexdigest()
    shards = []
    for index, sizes in enumerate(SIZES, 1):
        verdict = verdict_of([judged(gemm(n), (ratios or {}).get(n, 1)) for n in sizes], [LOOSENED])
        verdict["head"] |= {"id": f"run-{index}"}
        verdict["head"]["selection"] = {"shard": {"index": index, "count": 3, "of": digest, "total_cases": 3}}
        verdict["head"]["environment"]["device"]["uuid"] = f"GPU-{index}"
        shards.append(verdict)
    return shards


def result_of(verdict):
    return {"schema_version": 1} | verdict["head"] | {"cases": [case["head"] for case in verdict["cases"]]}


@pytest.fixture
def merge(opgate, tmp_path):
    def run(shards, *flags, **options):
        files = [save(tmp_path, shard, f"shard-{n}.json").name for n, shard in enumerate(shards, 1)]
        return opgate("merge", *files, *flags, **options)

    return run


def test_verdicts_give_one_verdict_and_one_result(merge, tmp_path, validate):
    merge(shard_verdicts({10: 1.3})[::-1], "-o", "verdict.json", "--result", "result.json", expect=1)
    verdict, result = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("verdict", "result"))
    validate(verdict, "verdict")
    validate(result, "result")
    assert (
        [c["id"] for c in verdict["cases"]] == [c["id"] for c in result["cases"]] == [*map(gemm, (1, 2, 10))]
    )
    assert [f["kind"] for f in verdict["findings"]] == ["tolerance-loosened", "slower"]
    assert [(o["op"], o["cases"]) for o in verdict["operators"]] == [("gemm", 3)]
    assert "selection" not in result
    assert "uuid" not in result["environment"]["device"]


def test_the_order_of_the_files_changes_nothing(merge):
    shards = shard_verdicts()
    assert merge(shards, "--format", "json").stdout == merge(shards[::-1], "--format", "json").stdout


def test_results_give_a_result_that_a_baseline_can_judge(merge, tmp_path):
    merge(map(result_of, shard_verdicts()), "-o", "base.json")
    base = json.loads((tmp_path / "base.json").read_text())
    base["cases"].append(base["cases"][0] | {"id": gemm(99)})
    flags = ("--baseline", save(tmp_path, base, "base.json"), "--verdict", "verdict.json")
    merge(map(result_of, shard_verdicts()), *flags, expect=1)
    findings = json.loads((tmp_path / "verdict.json").read_text())["findings"]
    assert [(f["kind"], f["case"]) for f in findings] == [("missing", gemm(99))]


def test_an_acceptance_is_unused_only_if_no_shard_used_it(merge):
    shards = shard_verdicts()
    for shard, lines in zip(shards, ([5, 9], [9], [5, 9]), strict=True):
        shard["findings"] += [finding("unused-accept", line=line) for line in lines]
    findings = json.loads(merge(shards, "--format", "json").stdout)["findings"]
    assert [f["line"] for f in findings if f["kind"] == "unused-accept"] == [9]


def test_a_shard_that_paired_for_its_runners_environment_merges_with_stored_ones(merge):
    shards = shard_verdicts()
    shards[0]["findings"].append(finding("environment-changed"))
    for shard in shards[1:]:
        shard["mode"] = "stored"
        shard["base"]["source"]["commit"] = "e" * 40
    assert json.loads(merge(shards, "--format", "json").stdout)["mode"] == "stored"


def test_providers_may_differ_in_their_bytes_only_where_the_sources_are_known_to_be_the_same(merge):
    shards = shard_verdicts()
    for shard, digest in zip(shards, "aab", strict=True):
        shard["head"]["suite"]["providers"] = {"mine": digest}
    merge(shards)
    for shard in shards:
        shard["head"]["source"]["dirty"] = True
    assert "'mine' is not the same file" in merge(shards, expect=2).stderr
    for shard in shards:
        shard["head"]["source"]["changes"] = "c" * 64
    merge(shards)


def test_shards_whose_bases_were_different_trees_do_not_merge(merge):
    shards = shard_verdicts()
    shards[1]["base"]["source"]["changes"] = "c" * 64
    assert "shard-2.json is from another base" in merge(shards, expect=2).stderr


def test_an_interrupted_shard_keeps_the_whole_from_passing(merge):
    shards = shard_verdicts()
    shards[0]["head"]["complete"] = False
    shards[0]["cases"].pop()
    assert "incomplete" in merge(shards, expect=3).stdout


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda s: s.pop(1), "Missing: 2/3"),
        (lambda s: s.append(s[0]), "shard 1/3 is doubled: shard-1.json and shard-4.json"),
        (lambda s: s[1]["head"]["source"].update(commit="e" * 40), "shard-2.json is from another commit"),
        (lambda s: s[1]["head"]["suite"].update(digest="other"), "another suite"),
        (lambda s: s[1]["head"]["environment"]["device"].update(model="A100"), "another device model"),
        (lambda s: s[1]["head"]["selection"]["shard"].update(count=4), "another number of shards"),
        (lambda s: s[1]["base"]["source"].update(commit="e" * 40), "another base"),
        (lambda s: s[1].pop("base"), "the same --base"),
        (lambda s: s[1]["head"]["source"].update(dirty=True), "another state of the tree"),
        (lambda s: s[1]["head"]["source"].update(experiment=True), "with --head-env"),
        (lambda s: s[1].update(mode="stored"), "the same flags"),
        (lambda s: s[1]["head"].pop("selection"), "not a shard"),
        (lambda s: s[0]["cases"].pop(), "some are missing"),
        (lambda s: s[2]["cases"].append(s[1]["cases"][0]), "is doubled"),
        (lambda s: s.append(result_of(s.pop())), "all their verdicts"),
        (lambda s: s.clear(), "name the files"),
    ],
)
def test_shards_that_are_not_one_whole_run_are_refused(merge, tmp_path, spoil, complaint):
    shards = shard_verdicts()
    spoil(shards)
    assert complaint in merge(shards, "-o", "verdict.json", expect=2).stderr
    assert not (tmp_path / "verdict.json").exists()


def test_shards_of_different_experiments_are_refused(merge):
    shards = shard_verdicts()
    for shard, digest in zip(shards, "aab", strict=True):
        shard["head"]["source"] |= {"experiment": True, "variables": digest}
    assert "--head-env" in merge(shards, expect=2).stderr
