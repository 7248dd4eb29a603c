"""The limits of the low-bit, paged, routed and sampling operators, calibrated both ways."""

from pathlib import Path

import pytest
from e2e.providers import needs
from kernels.cases import DTYPES, PYTORCH, assert_honest, broken_limits, measure

FAULTS = Path(__file__).with_name("torch_serving_faults.py")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
FP8 = "{fp8_tensor,fp8_row,fp8_block,fp8_tile,mxfp8}"


def honest_cases(quantize, scaled_gemm, paged_attention, moe, sample):
    return [
        f"quantize/{quantize}/{{f32,bf16}}/tokens=5,cols=150,format={FP8}{{,/inputs=wide}}",
        f"quantize/{quantize}/f16/tokens={{0,130}},cols=48,format={{fp8_tile,mxfp4,nvfp4}}{{,/inputs=wide}}",
        f"scaled_gemm/{scaled_gemm}/f8e4m3/m=5,n=130,k=300,format={FP8}",
        f"scaled_gemm/{scaled_gemm}/f4e2m1/m=5,n=7,k=4096,format={{mxfp4,nvfp4}}",
        f"paged_attention/{paged_attention}/{DTYPES}/batch=3,seq={{1,517}},heads=4,kv_heads=2,head_size=40"
        "{,/inputs=shifted,/page_size=1}",
        f"moe/{moe}/{DTYPES}/tokens={{0,1,19}},hidden=72,inner=40,experts=5,top_k={{1,5}}",
        f"sample/{sample}/{{f32,bf16}}/tokens={{1,200}},vocab=97{{,/top_k=1,/top_k=7,/top_p=0.3,/top_p=0.95}}",
    ]


def test_our_cpu_kernels_pass(opgate):
    assert_honest(measure(opgate, *honest_cases("loop", "openblas", "simd", "openblas", "sorted")))


@pytest.mark.gpu
def test_our_gpu_kernels_pass(opgate):
    ids = [one for one in honest_cases("fused", "", "split", "cublas", "threshold") if "//" not in one]
    ids += [
        f"quantize/fused/{DTYPES}/tokens=3,cols={{8192,20000}},format={{fp8_tensor,fp8_row,fp8_block,mxfp4,nvfp4}}",
        "quantize/fused/{f32,bf16}/tokens={1001,5003},cols={7168,7169},format=fp8_tensor",
        "quantize/fused/f16/tokens=0,cols=32,format={fp8_tensor,fp8_row}",
        "scaled_gemm/cublaslt/f8e4m3/m=132,n=272,k={384,512},format={fp8_tensor,fp8_row,fp8_block,fp8_tile}",
        "paged_attention/split/f16/batch=2,seq=3001,heads={3,30},kv_heads=3,head_size={8,128,200}/page_size=7",
        "moe/cublas/bf16/tokens=700,hidden=65,inner=33,experts=70,top_k=3",
        f"sample/threshold/{DTYPES}/tokens=256,vocab=5003/{{top_k=40,top_k=2000}}",
        "sample/threshold/f32/tokens={0,256},vocab=5003/top_k=40,top_p=0.9",
    ]
    assert_honest(measure(opgate, *ids, device="cuda"))


@needs("torch")
@pytest.mark.parametrize("device", DEVICES)
def test_pytorch_passes(opgate, device):
    assert_honest(measure(opgate, *honest_cases(*["torch"] * 5), provider=PYTORCH, device=device))


@needs("torch")
@pytest.mark.parametrize("device", DEVICES)
def test_each_known_fault_fails_where_it_should(opgate, device):
    rows = "bf16/tokens=8,cols=128,format="
    pages = "bf16/batch=2,seq=1024,heads=2,kv_heads=1,head_size=16"
    experts = "bf16/tokens=64,hidden=32,inner=32,experts=4,top_k=1"
    expected = {
        f"quantize/floor_scales/{rows}mxfp8": None,
        f"quantize/truncates/{rows}fp8_row": "scaled",
        f"quantize/never_saturates/{rows}mxfp8": "saturating",
        f"quantize/divides_zeros/{rows}fp8_row": "zeros",
        f"quantize/wastes_range/{rows}fp8_row": "scaled",
        "quantize/forgets_signs/bf16/tokens=100,cols=1100,format=fp8_tensor": "outlier_inside",
        "quantize/skips_tail/bf16/tokens=100,cols=1100,format=fp8_tensor": "outlier_last",
        "quantize/keeps_least_scale/bf16/tokens=99,cols=2,format=fp8_row/inputs=wide": None,
        f"paged_attention/starts_maximum_at_zero/{pages}": "low",
        f"quantize/flushes_small_rows/{rows}fp8_row": "small",
        f"paged_attention/clamps_scores/{pages}": "high",
        f"moe/overflows_routing/{experts}": "non-finite",
        "sample/greedy/f32/tokens=8,vocab=64/top_k=50": "flat",
        "sample/subtracts_no_maximum/f32/tokens=128,vocab=64": "high",
        "scaled_gemm/transposes_scales/f8e4m3/m=8,n=256,k=256,format=fp8_tile": "rel_l2",
        "scaled_gemm/short_accumulator/f8e4m3/m=8,n=8,k=8192,format=fp8_row": "rel_l2",
        "scaled_gemm/short_accumulator/f8e4m3/m=8,n=8,k=16384,format=fp8_row": "positive",
        f"paged_attention/drops_partial_page/{pages}": "last_token",
        f"paged_attention/reads_whole_page/{pages}": "rel_l2",
        f"paged_attention/divides_by_no_tokens/{pages}": "non-finite",
        f"moe/miscounts_idle_experts/{experts}": "idle_experts",
        f"moe/overflows_capacity/{experts}": "one_expert",
        "sample/inverse_cdf/f32/tokens=128,vocab=64/top_k=20,top_p=0.9": None,
        "sample/drops_boundary/f32/tokens=128,vocab=64/top_k=20,top_p=0.9": "boundary",
        "sample/drops_boundary/f32/tokens=256,vocab=64/top_k=8": "boundary",
        "sample/keeps_one_more/f32/tokens=128,vocab=64/top_k=8": "boundary",
        "sample/one_number/f32/tokens=128,vocab=64/top_k=20": "boundary",
        "sample/ignores_seed/f32/tokens=8,vocab=64/top_k=50": "reseeded",
        "sample/ignores_seed/f32/tokens=128,vocab=64/top_k=2": "reseeded",
        "sample/freezes_seed/f32/tokens=16,vocab=200/top_k=99,top_p=0.9": "reseeded",
    }
    for case_id, case in measure(opgate, *expected, provider=FAULTS, device=device, expect=1).items():
        broken = broken_limits(case)
        assert expected[case_id] in broken if expected[case_id] else not broken, (case_id, broken)


@needs("torch")
def test_no_acceptance_is_offered_for_an_output_that_the_comparison_rejects(opgate):
    measure(opgate, "quantize/never_saturates/bf16/tokens=8,cols=128,format=mxfp8", provider=FAULTS, expect=1)
    said = opgate("run", "--device", "cpu", "--samples", 1, expect=1).stdout
    assert "comparison rejects out" in said and "[[accept]]" not in said
