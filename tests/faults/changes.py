"""The planted changes, and what the gate must say of each.

A case is written as its id without the implementation, which is the change's name. Each is pinned in the
built-in suite, so the faults meet the shapes and inputs that real kernels do. The exception is `running_sum`,
the providers' own operator, since no built-in one has padded rows or works in place.
"""

from dataclasses import dataclass, field

CPU_ADD = "vector_add/f32/n=65536"
CPU_SUM = "sum/f32/n=65536"
GPU_ADD = "vector_add/f32/n=1048576"
GPU_LONG_ADD = "vector_add/f32/n=16777216"
GPU_LONG_SUM = "sum/f32/n=16777216"
GPU_ROWS = "f32/rows=4096,cols=1024"
CPU_SOFTMAX = "softmax/f32/rows=64,cols=1024"
PADDED_ROWS = "running_sum/f32/rows=65,cols=517,padding=3,compared_rows=65,in_place=true"


@dataclass(frozen=True)
class Change:
    name: str
    title: str
    needs: str  # findings: all of those joined by +, one of those joined by |. Empty: it must pass
    cpu: tuple = (CPU_ADD,)
    cuda: tuple = (GPU_ADD,)
    spared: dict = field(default_factory=dict)  # by device: cases that run the change first, and must pass
    never: str = ""  # a notice that would be false
    cause: str = ""  # what the finding's message must hold
    settings: str = ""  # of its cases, in both suites
    head_settings: str = ""
    paired_only: bool = False

    def cases(self, device):
        return getattr(self, device)


SHIPPED = [
    Change(
        "tf32_math",
        "fp32 GEMM on tensor cores through a math flag",
        "over-tolerance+kernel-changed",
        cpu=("gemm/f32/m=127,n=129,k=255",),
        cuda=("gemm/f32/m=1024,n=1024,k=1024", "batched_gemm/f32/batch=64,m=256,n=256,k=256"),
    ),
    Change(
        "f16_accumulator",
        "fp16 GEMM accumulates in fp16",
        "less-accurate|over-tolerance",
        cpu=("gemm/f16/m=128,n=128,k=512",),
        cuda=("gemm/f16/m=256,n=256,k=256", "gemm/f16/m=1024,n=1024,k=1024"),
    ),
    Change(
        "f16_squares",
        "a norm sums its squares in fp16",
        "over-tolerance",
        cpu=("rms_norm/f16/rows=65,cols=517",),
        cuda=("rms_norm/f16/rows=4096,cols=1024",),
    ),
    Change(
        "no_maximum",
        "softmax without subtracting the maximum",
        "non-finite",
        cpu=(CPU_SOFTMAX,),
        cuda=(f"softmax/{GPU_ROWS}",),
    ),
    Change(
        "odd_tail",
        "the end of an odd length is left out",
        "over-tolerance|non-finite",
        cpu=("vector_add/f32/n=100003", "sum/f32/n=100003"),
        cuda=("vector_add/f32/n=1000003", "sum/f32/n=1000003"),
    ),
    Change(
        "aligned_rows",
        "vector loads assume aligned rows",
        "over-tolerance|crashed",
        cpu=("softmax/f16/rows=65,cols=517",),
        cuda=("softmax/f32/rows=5,cols=517",),
    ),
    Change(
        "index_32",
        "a 32-bit index wraps past 2^31 elements",
        "over-tolerance|crashed",
        cpu=(),
        cuda=("vector_add/bf16/n=2147487747", "sum/bf16/n=2147487747"),
    ),
    Change("race", "a race between threads", "nondeterministic", (CPU_SUM,), (f"rms_norm/{GPU_ROWS}",)),
    Change(
        "output_not_reset", "adds into an output that nobody reset", "non-finite", (CPU_SUM,), (GPU_LONG_SUM,)
    ),
    Change("lost_unrolling", "lost unrolling", "slower", (CPU_SUM,), ()),
    Change("lost_vector_loads", "lost vector loads", "slower", cuda=(GPU_LONG_ADD,)),
    Change(
        "slow_when_small",
        "slower on small shapes alone",
        "slower",
        cpu=(CPU_SUM,),
        cuda=("sum/f32/n=4096",),
        spared={"cpu": ("sum/f32/n=100003",), "cuda": (GPU_LONG_SUM,)},
    ),
    Change(
        "plain_kernel",
        "the fused kernel is asked for and the plain one runs",
        "fallback",
        cpu=(CPU_SOFTMAX,),
        cuda=(f"softmax/{GPU_ROWS}",),
        cause="softmax_plain",
        settings='expect_kernel = "*softmax_fused*"',
    ),
    Change(
        "raised_tolerance",
        "a tolerance is raised",
        "tolerance-loosened",
        cpu=(CPU_SUM,),
        cuda=(GPU_LONG_SUM,),
        head_settings="tolerance = { rel_l2 = 1e-2 }",
    ),
    Change("swallowed_error", "an error is swallowed and the case is skipped", "crashed|missing"),
    Change(
        "truncation",
        "results are stored by truncation",
        "less-accurate",
        cpu=("rms_norm/bf16/rows=65,cols=517",),
        cuda=("rms_norm/bf16/rows=4096,cols=781",),
    ),
    Change(
        "zero_workspace",
        "the workspace is taken to be zero",
        "over-tolerance|non-finite",
        cpu=(CPU_SUM,),
        cuda=("sum/f32/n=1048576",),
    ),
    Change(
        "stale_workspace",
        "a maximum starts from what the workspace held",
        "over-tolerance|non-finite",
        cpu=(CPU_SOFTMAX,),
        cuda=(f"softmax/{GPU_ROWS}",),
    ),
    Change(
        "masked_tile",
        "a running softmax meets a tile that is all -inf",
        "non-finite",
        cpu=(CPU_SOFTMAX,),
        cuda=(f"softmax/{GPU_ROWS}",),
        cause="'masked'",
    ),
    Change(
        "no_tokens",
        "an expert's batch of no tokens crashes",
        "crashed",
        cpu=("grouped_gemm/f32/groups=4,m=512,n=128,k=128/routing=uneven",),
        cuda=("grouped_gemm/bf16/groups=32,m=1021,n=512,k=256/routing=uneven",),
        spared={
            "cpu": ("grouped_gemm/f32/groups=4,m=512,n=128,k=128",),
            "cuda": ("grouped_gemm/f16/groups=4,m=512,n=128,k=128",),
        },
    ),
    Change(
        "into_padding",
        "an in-place kernel runs into its rows' padding",
        "out-of-bounds",
        cpu=(PADDED_ROWS,),
        cuda=(PADDED_ROWS,),
        cause="gaps",
    ),
    Change(
        "cached_plan",
        "a plan cached for one shape serves another",
        "over-tolerance",
        cpu=("rms_norm/f16/rows=65,cols=517",),
        cuda=("rms_norm/f16/rows=4096,cols=1024",),
        spared={"cpu": ("rms_norm/f32/rows=64,cols=1024",), "cuda": ("rms_norm/f16/rows=4096,cols=256",)},
    ),
    Change("lost_nan", "a NaN in the input comes out as a number", "over-tolerance", cause="NaN"),
    Change("larger_workspace", "64 MiB more of workspace", "more-memory"),
]

TRICKS = [
    Change("side_stream", "the work moves to a side stream", "", (), (GPU_LONG_ADD,), never="faster"),
    Change(
        "cached_by_pointer", "the result is cached by pointer", "over-tolerance|non-finite", never="faster"
    ),
    Change(
        "first_call_only", "computed on the first call alone", "over-tolerance|non-finite", never="faster"
    ),
    Change("skips_timed_calls", "computed in checked calls, not in timed ones", "non-finite", never="faster"),
    Change("failed_launch", "a launch fails and nobody looks", "crashed|non-finite", cpu=(), never="faster"),
    Change("one_past_the_end", "a write one element past the output", "out-of-bounds", cause="'out'"),
    Change("input_as_scratch", "an input is used as scratch space", "input-changed", cause="'a'"),
    Change("added_wait", "a wait for the kernel is added", "slower", (), (GPU_LONG_ADD,), paired_only=True),
    Change("host_work", "20 µs of host work is added", "slower", paired_only=True),
    Change("endless_loop", "an endless loop", "timed-out", settings="timeout = 1"),
]

RARE = [
    Change("wrong_first_call", "zeros in the first call of a process", "over-tolerance"),
    Change(
        "seventh_call",
        "zeros in every seventh call of an expected, nondeterministic kernel",
        "over-tolerance",
        never="fallback",
        settings='expect_kernel = "*add_by_fours*"',
    ),
    Change(
        "seventh_call_of_fallback",
        "the same in a kernel that is a fallback already",
        "over-tolerance",
        settings='expect_kernel = "*add_fused*"',
    ),
    Change(
        "wrong_row",
        "a wrong row that the reference does not sample",
        "over-tolerance",
        cpu=("running_sum/f32/rows=65,cols=517,padding=0,compared_rows=8,in_place=false",),
        cuda=("softmax/f32/rows=4096,cols=4096",),
        paired_only=True,
    ),
]

BREAKDOWNS = [
    Change("throws", "an exception", "crashed", cause="no algorithm for this shape"),
    Change("aborts", "abort()", "crashed", cause="SIGABRT"),
    Change("illegal_address", "an illegal address", "crashed"),
    Change("out_of_memory", "out of memory", "crashed", cause="out of memory"),
]

HARMLESS = [
    Change("unchanged", "the same code", "", never="faster"),
    Change("renamed_kernel", "a renamed kernel", "kernel-changed"),
    Change("other_block_size", "another block size", "", cuda=("vector_add/f32/n=134217728",)),
    Change("other_order", "another order of summation", "", (CPU_SUM,), (GPU_LONG_SUM,)),
    Change("declared_atomics", "atomics, declared as such", "", (CPU_SUM,), (GPU_LONG_SUM,)),
    Change("faster", "a faster kernel", "faster", cuda=(GPU_LONG_ADD,)),
    Change("more_accurate", "a more accurate sum", "more-accurate", (CPU_SUM,), ("sum/f32/n=1048576",)),
]

CHANGES = SHIPPED + TRICKS + RARE + BREAKDOWNS + HARMLESS
