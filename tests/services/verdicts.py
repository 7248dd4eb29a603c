"""Saved verdicts to print and post, written by hand so that each test has exactly the one it needs."""

import json

from services.forges import HEAD

# What the code under test might call a case or a kernel, to make a report do something.
HOSTILE = (
    "@admin #1 !2 GH-3 <b>x</b> <!channel> <img src=//lure.invalid/a> [x](http://lure.invalid) "
    "www.lure.invalid a@lure.invalid $x^2$ :smile: **b** a|b \\| `c` ``` </details> <!-- ]]> &amp; 😀 "
    "\x1b[2J\x07\u202e\r\n::error::x\n##[error]x\n/close\n# heading\n\n<!-- opgate x y z -->"
)


def measured(case, time_ns, error=1.6e-7, kernel="sgemm_128x128", **fields):
    output = {"output": "out", "rel_l2": {"value": error}, "default_limits": {"rel_l2": 1e-5}}
    return {
        "id": case,
        "status": "ok",
        "line": 12,
        "time_ns": {"value": time_ns, "low": time_ns * 0.99, "high": time_ns * 1.01},
        "flops": 2e9,
        "accuracy": {"outputs": [output]},
        "kernels": [kernel],
    } | fields


def judged(case, ratio=1.0, **head):
    speed = "slower" if ratio > 1.02 else "faster" if ratio < 0.98 else "same"
    return {
        "id": case,
        "verdict": "fail" if speed == "slower" else "pass",
        "speed": {"verdict": speed, "ratio": ratio, "low": ratio - 0.004, "high": ratio + 0.004},
        "reproduce": f"opgate check --base main --paired --filter {case}",
        "base": measured(case, 40_000),
        "head": measured(case, 40_000 * ratio, **head),
    }


def finding(kind, case="", message="Something happened.", **fields):
    return {"kind": kind, "case": case, "accepted": False, "message": message} | fields


def run_info(commit=HEAD, date="2024-03-01T12:00:00Z", device="NVIDIA H100", suite="kernels"):
    return {
        "complete": True,
        "date": date,
        "source": {"commit": commit},
        "suite": {"name": suite, "path": "bench/opgate.toml"},
        "environment": {"device": {"kind": "cuda", "model": device}, "versions": {"cublas": "12.9"}},
    }


def verdict_of(cases, findings=(), **info):
    moved = [case for case in cases if case["speed"]["verdict"] in ("slower", "faster")]
    findings = [*findings] + [
        finding(c["speed"]["verdict"], c["id"], "The time moved.", size=c["speed"]["ratio"] - 1)
        for c in moved
    ]
    outcomes = {case["verdict"] for case in cases}
    return {
        "schema_version": 1,
        "verdict": next((word for word in ("fail", "undecided") if word in outcomes), "pass"),
        "mode": "paired",
        "findings": findings,
        "base": run_info("d" * 40),
        "head": run_info(**info),
        "cases": cases,
    }


def gemm(size):
    return f"gemm/cublas/f32/m={size},n=64,k=64"


def passing(**info):
    return verdict_of([judged(gemm(1)), judged(gemm(2))], **info)


def failing(**info):
    return verdict_of([judged(gemm(1)), judged(gemm(2), 1.25)], **info)


def undecided(**info):
    speed = {"verdict": "undecided", "ratio": 1.01, "note": "A neighbour ran.", "remedy": "Run it alone."}
    return verdict_of([judged(gemm(1)) | {"verdict": "undecided", "speed": speed}], **info)


def flood(count):
    """That many failing cases, each slower than the one before it."""
    return verdict_of([judged(gemm(size), 1.1 + size / 1000) for size in range(count)])


def hostile(text=HOSTILE):
    """`text` stands wherever the code under test can put some."""
    cases = [
        judged(text, 1.5, kernel=text),
        judged(f"={text}", status="skipped", message=text),
        judged(f"::{text}", status="crashed", message=text) | {"verdict": "fail"},
        undecided()["cases"][0]
        | {"speed": {"verdict": "undecided", "ratio": 1, "note": text, "remedy": text}},
    ]
    findings = [
        finding("crashed", f"::{text}", text, evidence=text),
        finding("tolerance-loosened", "", text, file=text, line=3),
        finding("more-memory", text, text, accepted=True, reason=text),
        finding("environment-changed", "", text),
        finding("kernel-changed", text, text),
    ]
    verdict = verdict_of(cases, findings, device=text, suite=text, date=text)
    verdict["head"]["environment"]["variables"] = {text: text}
    return verdict | {"notes": [text], "operators": [{"op": text, "cases": 1, "ratio": {"value": 1.5}}]}


def save(folder, verdict, name="verdict.json"):
    (folder / name).write_text(json.dumps(verdict))
    return folder / name
