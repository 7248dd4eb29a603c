"""A made-up past for the history's benchmark: results as a run on a GPU records them, with known steps."""

import hashlib
import random

from e2e.past import result

CASES = 200
BLOCKS, SAMPLES_A_BLOCK = 8, 5  # the most that a run with nothing to decide takes
TICK_NS = 32
STEPS_A_RUN = 1 / 1000  # of one case


def digits(value, count=5):
    return float(f"{value:.{count}g}")


def estimate(value, share):
    return {"value": digits(value), "low": digits(value * (1 - share)), "high": digits(value * (1 + share))}


class Case:
    """From 2 µs to 2 ms, with 0.3% of noise between runs and 0.5% between samples."""

    def __init__(self, number, rng):
        self.rng, self.number = rng, number
        self.id = f"op{number % 20}/impl{number % 3}/bf16/m={64 + number},n=4096,k=4096"
        self.time = 2000 * 1000 ** rng.random()
        self.steps = []
        self.outputs = [self.output(probe) for probe in ("", "exact")]
        self.rewrite()

    def output(self, probe):
        names = ("scaled", "max_abs", "input_scale", "reference_print", "reference_norm", "bound_norm")
        return {name: self.rng.random() for name in names} | {
            "output": "out",
            "probe": probe,
            "dtype": "bf16",
            "rel_l2": estimate(self.rng.uniform(1e-3, 2e-3), 0.01),
            "elements": 4096 * (64 + self.number),
            "default_limits": {"rel_l2": 8e-3, "scaled": 1},
        }

    def rewrite(self):
        self.kernel = f"void kernel_{self.rng.getrandbits(64):x}<__nv_bfloat16, 128, 64>(Arguments const&)"
        self.outputs[0] = self.output("")

    def measure(self, run):
        rng = self.rng
        if run > 20 and rng.random() < STEPS_A_RUN:
            self.time *= rng.choice((1.03, 1.1, 1.4)) ** rng.choice((1, -1))
            self.steps.append(run)
            self.rewrite()
        time, call = self.time * rng.gauss(1, 0.003), 6000 * rng.gauss(1, 0.03)
        blocks = [
            [TICK_NS * round(rng.gauss(time, time * 0.005) / TICK_NS) for _ in range(SAMPLES_A_BLOCK)]
            for _ in range(BLOCKS)
        ]
        return {
            "id": self.id,
            "status": "ok",
            "time_ns": estimate(time, rng.uniform(0.001, 0.003)),
            "call_ns": estimate(call, rng.uniform(0.02, 0.06)),
            "flops": 2 * 4096**2 * (64 + self.number),
            "bytes": 2 * 4096 * (4224 + 2 * self.number),
            "peak_memory": 32 << 20,
            "accuracy": {"seeds": 2, "outputs": list(self.outputs)},
            "kernels": [self.kernel],
            "cost_s": digits(rng.uniform(0.02, 0.04), 3),
            "runs": [{"blocks_ns": blocks, "call_ns": [round(rng.gauss(call, 300)) for _ in blocks]}],
        }


class Past:
    """One run an hour, each of the next commit."""

    def __init__(self, commits):
        rng = random.Random(1)
        self.commits, self.runs = commits, 0
        self.cases = [Case(number, rng) for number in range(CASES)]

    def next_result(self):
        run, self.runs = self.runs, self.runs + 1
        document = result(run / 24, [], self.commits[run], driver=str(580 + run // 2000))
        document["suite"] = {"name": "bench", "digest": hashlib.sha256(b"suite").hexdigest()}
        return document | {"cases": [case.measure(run) for case in self.cases]}
