// Ids key the history and slugs name the baselines, so these spellings never change.
#include <gtest/gtest.h>

#include "model/dtype.h"
#include "model/result.h"

namespace opgate {
namespace {

TEST(CaseId, KeepsTheShapesOrderAndSortsOptionsWithTheInputs) {
  Problem problem{"gemm", "bf16", {{"m", 1}, {"n", 2}, {"k", std::int64_t{1} << 32}}};
  EXPECT_EQ(case_id(problem, "cublas"), "gemm/cublas/bf16/m=1,n=2,k=4294967296");
  problem.options = {{"causal", true}, {"eps", 1e-6}, {"layout", std::string("nt")}, {"scale", 0.1}};
  problem.inputs = "shifted";
  const CaseIdParts parts = split_case_id(case_id(problem, "cublas"));
  EXPECT_EQ(parts.op + " " + parts.impl + " " + parts.dtype, "gemm cublas bf16");
  EXPECT_EQ(parts.rest, "m=1,n=2,k=4294967296/causal=true,eps=1e-06,inputs=shifted,layout=nt,scale=0.1");
}

TEST(CaseId, OfAnotherHarnessNeedsNoParts) {
  EXPECT_EQ(split_case_id("BM_copy").op, "BM_copy");
  EXPECT_EQ(split_case_id("BM_copy/8").dtype, "");
}

TEST(DeviceSlug, IsAFileName) {
  EXPECT_EQ(device_slug({DeviceKind::cuda, "NVIDIA H100 80GB HBM3"}), "nvidia-h100-80gb-hbm3");
  EXPECT_EQ(device_slug({DeviceKind::cpu, "Intel(R) Xeon(R) CPU @ 2.20GHz"}), "intel-xeon-cpu-2-20ghz");
  EXPECT_EQ(device_slug({DeviceKind::cuda, "../"}), "cuda");
}

TEST(Dtype, TakesTheUsualSpellingsAndNeverTf32ForF32) {
  for (const char* spelling : {"f16", "fp16", "Float16", " half "})
    EXPECT_EQ(canonical_dtype(spelling), "f16");
  for (const std::string& name : dtype_names()) EXPECT_EQ(canonical_dtype(name), name);
  EXPECT_EQ(canonical_dtype("float"), "f32");
  EXPECT_EQ(canonical_dtype("f17"), std::nullopt);
}

}  // namespace
}  // namespace opgate
