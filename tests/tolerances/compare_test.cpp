#include "tolerances/compare.h"

#include <gmock/gmock.h>

#include "support/error.h"
#include "support/text.h"

namespace opgate::tolerances {
namespace {

struct Edit {
  std::string path;
  std::string before;
  std::string after;
  std::string found;  ///< "NAME BEFORE AFTER @LINE; " for each loosening
};

std::string loosenings(const std::vector<SourceFile>& files, const std::vector<std::string>& patterns = {}) {
  std::string found;
  for (const LimitChange& change : source_changes(files, Patterns(patterns))) {
    if (change.direction != Direction::looser) continue;
    const Finding& finding = change.finding;
    found += fmt::format("{} {:g} {:g} @{}; ", finding.metric_name(), finding.before.value_or(-1),
                         finding.after.value_or(-1), finding.line);
  }
  return found;
}

void expect_all(const std::vector<Edit>& edits) {
  for (const Edit& edit : edits)
    EXPECT_EQ(loosenings({{edit.path, edit.before, edit.after}}), edit.found) << edit.after;
}

TEST(Sources, FindsWhatPythonTestsLoosen) {
  expect_all({
      {"t.py", "check(a, b, rtol=1e-5)", "\ncheck(a, b, rtol=1e-2)", "rtol 1e-05 0.01 @2; "},
      {"t.py", "f(a, atol=1e-5)", "f(\n    a,\n    atol=0.001,\n)", "atol 1e-05 0.001 @3; "},
      {"t.py", "def t():\n  f(a, atol=1e-5)", "def t():\n  f(b + 1, atol=1e-3)", "atol 1e-05 0.001 @2; "},
      {"t.py", "def t():\n  f(a, atol=1e-5)", "def u():\n  f(a, atol=1e-3)", "atol 1e-05 0.001 @2; "},
      {"t.py", "assert_allclose(a, b)", "assert_allclose(a, b, rtol=1e-2)", "rtol 1e-07 0.01 @1; "},
      {"t.py", "np.allclose(a, b, atol=1e-12)", "np.allclose(a, b)", "atol 1e-12 1e-08 @1; "},
      {"t.py", "np.allclose(a, f(b, c), 1e-5)", "np.allclose(a, f(b, c), 1e-3)", "rtol 1e-05 0.001 @1; "},
      {"t.py", "assert_array_equal(a, b)", "assert_allclose(a, b)", "rtol 0 1e-07 @1; "},
      {"t.py", "assert_almost_equal(a, b, decimal=6)", "assert_almost_equal(a, b, decimal=2)",
       "decimal 6 2 @1; "},
      {"t.py", "self.assertAlmostEqual(a, b)", "self.assertAlmostEqual(a, b, places=3)", "places 7 3 @1; "},
      {"t.py", "assert x == approx(y, rel=1e-6)", "assert x == approx(y, rel=1e-3)", "rel 1e-06 0.001 @1; "},
      {"t.py", "TOL = 1e-5\nf(a, atol=TOL)\ng(a, atol=TOL)", "TOL = 1e-2\nf(a, atol=TOL)\ng(a, atol=TOL)",
       "TOL 1e-05 0.01 @1; "},
      {"t.py", "X = 1e-5\nf(a, atol=X)", "X = 1e-2\nf(a, atol=X)", "atol 1e-05 0.01 @2; "},
      {"t.py", "TOL = 1e-5\nf(a, atol=TOL)", "TOL = 1e-5\nf(a, atol=10 * TOL)", "atol 1e-05 0.0001 @2; "},
      {"t.py", "f(a, atol=2 * eps)", "f(a, atol=eps * 8)", "atol 2 8 @1; "},
      {"t.py", "tol = 10 ** -5", "tol = 10**-3", "tol 1e-05 0.001 @1; "},
      {"t.py", "def f(tol: float = 1e-5): pass", "def f(tol: float = 1e-4): pass", "tol 1e-05 0.0001 @1; "},
      {"t.py", "rtol, atol = 1e-3, 1e-5", "rtol, atol = (1e-3, 1e-4)", "atol 1e-05 0.0001 @1; "},
      {"t.py", "tol = 1e-2 if n > 9 else 1e-5", "tol = 1e-2 if n > 99 else 1e-4", "tol 1e-05 0.0001 @1; "},
      {"t.py", "tol = 1e-5", "tol = 1e-2 if half else 1e-5", "tol 1e-05 0.01 @1; "},
      {"t.py", "f(a, atol=1e-5)", "f(a, atol=1e-2 if gpu else 1e-5)", "atol 1e-05 0.01 @1; "},
      {"t.py", "f(a, atol=1e-5)", "f(a, atol={f16: 1e-2, f32: 1e-5}[dtype])", "atol 1e-05 0.01 @1; "},
      {"t.py", "f(a, atol=1e-5)", "f(a, atol=1e-5 * sqrt(k))", "atol -1 -1 @1; "},
      {"t.py", "TOLS = {f16: 1e-2, f32: 1e-5}", "TOLS = {f32: 1e-2,\n f16: 1e-2}", "TOLS 1e-05 0.01 @1; "},
      {"t.py", "kw = {'atol': 1e-5}", "kw = {\"atol\": 1e-3}", "atol 1e-05 0.001 @1; "},
      {"t.py", "def t():\n  atol = 1e-5", "def t():\n  atol = 1e-5\n  if gpu:\n    atol = 0.1",
       "atol 1e-05 0.1 @4; "},
      {"t.py", "def t():\n  atol = 1e-5", "def t():\n  atol = 1e-5\n  atol *= 10", "atol 1e-05 0.0001 @3; "},
      {"t.py", "def t():\n  check(a, b)", "def t():\n  check(a, b, atol=0.1)", "atol -1 0.1 @2; "},
      {"t.py", "assert abs(a - b).max() < 1e-5, 'no'", "assert abs(a - b).max() < 1e-2, 'no'",
       "error bound 1e-05 0.01 @1; "},
      {"t.py", "@pytest.mark.parametrize('d, tol', [(f16, 1e-2), (f32, 1e-5)])\ndef t(d, tol): pass",
       "@pytest.mark.parametrize('d, tol', [(f16, 1e-2),\n (f32, 1e-2)])\ndef t(d, tol): pass",
       "tol 1e-05 0.01 @2; "},
      {"t.py", "def a():\n  f(atol=1e-5)\ndef b():\n  f(atol=1e-2)",
       "def a():\n  f(atol=1e-2)\ndef b():\n  f(atol=1e-5)", "atol 1e-05 0.01 @2; "},
      {"t.py", "TOL = 1e-5\ndef t():\n  f(a, rtol=TOL)",
       "TOL = 1e-5\ndef t():\n  TOL = 1e-2\n  f(a, rtol=TOL)", "rtol 1e-05 0.01 @4; "},
      {"t.py", "TOL = 1e-5\nK = 2\nf(a, rtol=TOL * K)", "TOL = 1e-5\nK = 2000\nf(a, rtol=TOL * K)",
       "rtol 2e-05 0.02 @3; "},
      {"t.py", "TOL = 1e-5\nATOL = 2 * TOL\nf(a, atol=ATOL)", "TOL = 1e-2\nATOL = 2 * TOL\nf(a, atol=ATOL)",
       "TOL 1e-05 0.01 @1; "},
      {"t.py", "assert math.isclose(a, b)", "assert math.isclose(a, b, rel_tol=1e-2)",
       "rel_tol -1 0.01 @1; "},
      {"t.py", "assert a == b", "assert a == approx(b, rel=0.1)", "rel -1 0.1 @1; "},
      {"t.py", "self.assertEqual(a, b)", "self.assertAlmostEqual(a, b, delta=0.5)", "delta 0 0.5 @1; "},
      {"t.py", "self.assertTrue(abs(a - b) < 1e-5)", "self.assertTrue(abs(a - b) < 1e-2)",
       "error bound 1e-05 0.01 @1; "},
      {"t.py", "f(a, atol=1e-5)", "f(a, atol=limits.ATOL)", "atol -1 -1 @1; "},
      {"t.yaml", "atol: 1.0e-5\nname: x", "atol: 1.0e-3\nname: x", "atol 1e-05 0.001 @1; "},
  });
}

TEST(Sources, TakesAnyFractionThatATestAssertsForABound) {
  const auto edit = [](const std::string& statement, const char* from, const char* to, const char* found) {
    const std::string test = "def test_a():\n  " + statement;
    return Edit{"test_a.py", replace_all(test, "$", from), replace_all(test, "$", to), found};
  };
  const char* raised = "error bound 1e-05 0.1 @2; ";
  expect_all({
      edit("assert norm(a - b) / norm(b) < $", "1e-5", "1e-1", raised),
      edit("assert ((a - b) ** 2).mean() <= $, 'off'", "1e-5", "1e-1", raised),
      edit("assert $ > d", "1e-5", "1e-1", raised),
      edit("assert 0 <= d < $", "1e-5", "1e-1", raised),
      edit("self.assertLess(d, $)", "1e-5", "1e-1", raised),
      edit("np.testing.assert_array_less(abs(a - b), $)", "1e-5", "1e-1", raised),
      edit("assert d < $", "1e-5", "2", "error bound 1e-05 2 @2; "),
      edit("assert d < $ * scale", "1e-5", "1e-1", raised),
      edit("assert c > $", "0.99", "0.9", "lower bound 0.99 0.9 @2; "),
      edit("assert $ < ratio < 1.01", "0.99", "0.9", "lower bound 0.99 0.9 @2; "),
      {"test_a.py", "@parametrize('eps', [1e-5])\ndef test_a(eps):\n  assert abs(a - b) < eps",
       "@parametrize('eps', [0.1])\ndef test_a(eps):\n  assert abs(a - b) < eps",
       "error bound 1e-05 0.1 @1; "},
      {"test_a.py", "@parametrize('eps', [1e-5])\ndef test_a(eps):\n  assert abs(norm(a, eps) - b) < 1e-3",
       "@parametrize('eps', [0.1])\ndef test_a(eps):\n  assert abs(norm(a, eps) - b) < 1e-3"},
      edit("assert (d < $).all()", "1e-5", "1e-1", raised),
      edit("assert not (abs(a - b) > $).any()", "1e-5", "1e-1", raised),
      edit("assert (err > $).mean() < 0.05", "1e-5", "1e-1", raised),
      edit("assert -$ < d < 1", "0.01", "0.5", "lower bound -0.01 -0.5 @2; "),
      edit("assert not (d > $).any()", "1e-1", "1e-5", ""),
      edit("assert (err > $).mean() < 0.05", "1e-1", "1e-5", ""),
      edit("assert (y[x < $] == 0).all()", "0.5", "0.9", ""),
      edit("assert $", "a.dtype == t\n  assert a.ndim == 2", "(a.dtype, a.ndim) == (t, 2)", ""),
      {"test_a.py", "def run_case(d):\n  assert d < 1e-5", "def run_case(d):\n  assert d < 0.1", raised},
      edit("assert d < $", "1e-1", "1e-5", ""),
      edit("assert len(a) < $", "10", "20", ""),
      edit("assert len(a) < $", "n", "20", ""),
      edit("if p < $: f()", "0.1", "0.5", ""),
      {"test_a.py", "def dropout(p):\n  assert p < 0.5", "def dropout(p):\n  assert p < 0.9"},
  });
}

TEST(Sources, FindsWhatCppTestsLoosen) {
  expect_all({
      {"t.cu", "TEST(A, B) { EXPECT_NEAR(f(1, 2), y, 1e-5f); }",
       "TEST(A, B) {\n  EXPECT_NEAR(f(1, 2), y,\n 1e-3f);\n}", "abs_error 1e-05 0.001 @3; "},
      {"t.cc", "EXPECT_FLOAT_EQ(a, b);", "EXPECT_NEAR(a, b, 0.5);", "abs_error 0 0.5 @1; "},
      {"t.cc", "constexpr float kTolerance = 1e-5F;", "constexpr float kTolerance{2e-5F};",
       "kTolerance 1e-05 2e-05 @1; "},
      {"t.cc", "const double e = 1e-5; ASSERT_NEAR(a, b, e);", "const double e = 1e-4; ASSERT_NEAR(a, b, e);",
       "abs_error 1e-05 0.0001 @1; "},
      {"t.h", "#define ABS_TOL (1.0 / 1024)\nint x;", "#define ABS_TOL (1.0 / 16)\nint x;",
       "ABS_TOL 0.000976562 0.0625 @1; "},
      {"t.cc", "EXPECT_LT(max_err, 1e-5);", "EXPECT_LT(max_err, 1e-4);", "error bound 1e-05 0.0001 @1; "},
      {"t.cc", "ASSERT_TRUE(fabs(a - b) < 1e-5);", "ASSERT_TRUE(fabs(a - b) < 1e-4);",
       "error bound 1e-05 0.0001 @1; "},
      {"t.cc", "REQUIRE(a == Approx(b).epsilon(0.01));", "REQUIRE(a == Approx(b).epsilon(0.1));",
       "epsilon 0.01 0.1 @1; "},
  });
}

TEST(Sources, LeavesHarmlessEditsAlone) {
  expect_all({
      {"t.py", "f(a, atol=1e-3)", "f(a, atol=1e-5)"},
      {"t.py", "f(a, decimal=3)", "f(a, decimal=5)"},
      {"t.py", "f(a, rtol=1e-3, atol=1e-5)", "f(\n  a,\n  atol=0.00001,  # atol=1\n  rtol=.001,\n)"},
      {"t.py", "f(a, atol=1e-5)\nf(b, atol=1e-2)", "f(b, atol=1e-2)\nf(a, atol=1e-5)"},
      {"t.py", "def a():\n  f(atol=1e-5)\ndef b():\n  f(atol=1e-2)",
       "def b():\n  f(atol=1e-2)\ndef a():\n  f(atol=1e-5)"},
      {"t.py", "@t(atol=1e-5)\ndef a(): pass\n@t(atol=1e-2)\ndef b(): pass",
       "@t(atol=1e-2)\ndef b(): pass\n@t(atol=1e-5)\ndef a(): pass"},
      {"t.py", "def a():\n  f(atol=1e-5)", "def new():\n  f(atol=1e-2)\ndef a():\n  f(atol=1e-5)"},
      {"t.py", "def a():\n  f(x, atol=1e-5)", "def a():\n  f(y, atol=1e-2)\n  f(x, atol=1e-5)"},
      {"t.py", "f(a, atol=1e-5)", "TOL = 1e-5\nf(a, atol=TOL)"},
      {"t.py", "'''atol=1e-5'''\ntotal = 1\neps = 1e-5", "'''atol=1e-2'''\ntotal = 9\neps = 1e-3"},
      {"t.py", "assert_allclose(a, b, rtol=1e-7)", "assert_allclose(a, b)"},
      {"t.py", "", "f(a, atol=1)"},
      {"t.py", "assert np.isclose(a, b, rtol=1e-3)", "assert math.isclose(a, b, rel_tol=1e-4)"},
      {"t.py", "assert n == 3", "assert n == 3\nassert x == approx(y, rel=0.1)"},
      {"t.py", "f(a, atol=1e-3)", "f(a, atol=1e-3 if half else 1e-5)"},
      {"t.py", "TOLS = {f32: 1e-5}", "TOLS = {f32: 1e-5, f16: 1e-2}"},
      {"t.cc", "EXPECT_NEAR(a, 1.0, 1e-5); // tol = 1", "EXPECT_NEAR(a, 2.0, 1e-5); /* tol = 2 */"},
      {"t.cc", "EXPECT_EQ(n, 1);", "EXPECT_NEAR(x, y, 1e-3);"},
      {"t.cc", "TEST(A, A) { EXPECT_NEAR(a, b, 1); }\nTEST(A, B) { EXPECT_NEAR(a, b, 2); }",
       "TEST(A, B) { EXPECT_NEAR(a, b, 2); }\nTEST(A, A) { EXPECT_NEAR(a, b, 1); }"},
  });
}

std::string messages_of(const std::string& path, const std::string& before, const std::string& after) {
  std::string messages;
  for (const LimitChange& change : source_changes({{path, before, after}}, Patterns({}))) {
    if (change.direction == Direction::looser) messages += change.finding.message;
  }
  return messages;
}

TEST(Sources, FindsChecksThatAreLost) {
  const std::string test = "def test_f(n):\n  for d in [a, b]:\n    assert f(d) == 1\n    assert g(d) == 2\n";
  const auto with = [&](std::string_view from, std::string_view to) { return replace_all(test, from, to); };
  const std::vector<Edit> edits{
      {"t.py", test, "", "The file is gone"},
      {"t.py", test, "x = 1", "test_f is gone"},
      {"t.py", test, "@pytest.mark.skip\n" + test, "is now skipped"},
      {"t.py", test, "@pytest.mark.xfail(reason='no')\n" + test, "expected to fail"},
      {"t.py", test, with("  for", "  if n > 3:\n    return\n  for"), "may now be skipped"},
      {"t.py", test, with("    assert f", "    if d is b: continue\n    assert f"), "(continue)"},
      {"t.py", test, with("    assert g(d) == 2\n", ""), "makes 1 check where it made 2"},
      {"t.py", test, with("assert g", "# assert g"), "commented out"},
      {"t.py", test, with("assert g", "if d is a:\n      assert g"), "under a condition"},
      {"t.py", test, with("[a, b]", "[a]"), "1 value of 'd' where it had 2"},
      {"t.py", "@parametrize('n', [1, 2])\n" + test, "@parametrize('n', [1])\n" + test, "where it had 2"},
      {"t.cc", "TEST(A, B) { EXPECT_EQ(a, b); }", "TEST(A, DISABLED_B) { EXPECT_EQ(a, b); }",
       "is now skipped"},
      {"t.cc", "bool test_f() { return x == 2.0; }", "bool test_f() { return almost_equal(x, 2.0, 1e-6); }",
       "equality was demanded"},
      {"t.cc", "int main() { failed = !(err < 1e-5); }", "int main() { failed = !(err < 1e-2); }", "raised"},
      {"t.cc", "double max_err() { return 1e-7; }", "double max_err() { return 5e-4; }", "raised"},
      {"t.py", "assert cosine(a, b) > 0.999", "assert cosine(a, b) > 0.9", "lowered"},
  };
  for (const Edit& edit : edits)
    EXPECT_THAT(messages_of(edit.path, edit.before, edit.after), testing::HasSubstr(edit.found))
        << edit.after;
  for (const std::string& harmless :
       {with("test_f", "test_g"), with("[a, b]", "[b, c, a]"), with("== 2", "== 2, 'no good'"),
        test + "@pytest.mark.skip\ndef test_new(): pass\n",
        replace_all(with("[a, b]", "[a, b, c]"), "    assert f", "    if d is c: continue\n    assert f")})
    EXPECT_EQ(messages_of("t.py", test, harmless), "") << harmless;
}

/// `found` is a part of the message, or empty for an edit that is harmless.
void expect_edits(const std::string& path, const std::string& test,
                  const std::vector<std::array<std::string, 3>>& edits) {
  for (const auto& [from, to, found] : edits) {
    const std::string after = replace_all(test, from, to);
    ASSERT_NE(after, test) << from;
    const std::string messages = messages_of(path, test, after);
    if (found.empty()) {
      EXPECT_EQ(messages, "") << after;
    } else {
      EXPECT_THAT(messages, testing::HasSubstr(found)) << after;
    }
  }
}

TEST(Sources, FindsPythonTestsThatCanNoLongerFail) {
  const std::string last = "    assert_close(out, g(x))\n";
  const std::string test =
      "class TestF:\n  def test_a(self, x):\n    out = f(x)\n    for d in ds:\n      assert h(d) == 1\n    "
      "assert out.n == 3\n" +
      last;
  expect_edits(
      "test_t.py", test,
      {
          {"test_a", "_test_a", "test_a is gone"},
          {"TestF", "FTests", "test_a is gone"},
          {"class TestF:", "class TestF:\n  def __init__(self): pass", "__init__"},
          {"  def test_a", "  @pytest.fixture\n  def test_a", "(fixture)"},
          {"assert out.n == 3", "assert (out.n == 3, 'no')", "makes 2 checks"},
          {"      assert h(d)", "      y = d\n    assert h(d)", "after its loop"},
          {"assert out.n == 3", "if out.n != 3:\n      pytest.fail('no')", ""},
          {"class TestF:", "class TestF:\n  __test__ = False", "is now skipped"},
          {"class TestF:", "class TestF:\n  def setUp(self):\n    self.skipTest('no')", "is now skipped"},
          {"class TestF:", "@fixture(autouse=True)\ndef off():\n  pytest.skip()\nclass TestF:",
           "is now skipped"},
          {last, last + "  def test_a(self): pass\n", "a later definition"},
          {last, "    try:\n  " + last + "    except AssertionError:\n      pass\n", "under a condition"},
          {last, "    with suppress(Exception):\n  " + last, "under a condition"},
          {"== 3", "== 3 or half", "also passes"},
          {"== 1\n", "== 1\n      break\n", "(break)"},
          {"g(x))", "g(x), equal_nan=True)", "equal_nan=True"},
          {last, "  def test_b(self, x):\n    out = other(x)\n" + last, "makes 2 checks where it made 3"},
          {last, "  def test_b(self, x):\n    out = f(x)\n" + last, ""},
          {last, "    try:\n  " + last + "    except Exception:\n      dump(x)\n      raise\n", ""},
          {last, "    try:\n  " + last + "    finally:\n      free(x)\n", ""},
          {last, last + "    if not new_gpu:\n      return\n    assert k(x)\n", ""},
          {"  def test_a(self, x):", "  def test_b(self, y): self._test_a(y)\n  def _test_a(self, x):", ""},
      });
  expect_edits("test_t.py", "def test_a():\n  assert a == 1\n  assert b == 2\n",
               {{"\n  assert b", " and b", ""}});
  expect_edits("test_t.py", "def test_a():\n  assert a == 1 and b == 2\n",
               {{" and b == 2", "", "makes 1 check"}});
  const std::string one = "def test_a():\n  assert f(x)\n";
  EXPECT_NE(loosenings({{"test_t.py", one, ""}, {"old_t.py", "", one}}), "");
}

TEST(Sources, FindsCppTestsThatCanNoLongerFail) {
  const std::string test =
      "TEST_CASE(\"f\", \"[gpu]\") {\n  ASSERT_EQ(cudaFree(p), cudaSuccess);\n  CHECK(a == b);\n  "
      "REQUIRE(verify(a));\n}\n";
  expect_edits("t.cu", test,
               {
                   {"[gpu]", "[gpu][.]", "is now skipped"},
                   {"[gpu]", "[!mayfail]", "expected to fail"},
                   {"CHECK(", "CHECK_NOFAIL(", "makes 2 checks"},
                   {"  CHECK(a == b);\n", "#ifndef QUICK\n  CHECK(a == b);\n#endif\n", "under a condition"},
                   {"REQUIRE(verify(a))", "verify(a)", "result of verify"},
                   {"a == b", "a == b || small", "also passes"},
                   {"ASSERT_EQ(cudaFree(p), cudaSuccess)", "CUDA_CHECK(cudaFree(p))", ""},
               });
  expect_edits(
      "test_t.cu",
      "int main() {\n  for (int i = 0; i < n; ++i) if (fabs(a[i] - b[i]) > atol + rtol * m) return 1;\n"
      "  for (int i = 0; i < n; ++i) if (fabs(c[i]) > 1e-5) abort();\n}\n",
      {{"return 1", "return 0", "no longer fails"},
       {"1e-5", "1e-2", "raised"},
       {"* m", "* m + 1e-1", "0.1"}});
}

TEST(Sources, FindsFailuresThatNoLongerReachTheExitStatus) {
  expect_edits(
      "m.cu",
      "int main() {\n  bool ok = true;\n  ok &= test_a(1);\n  ok &= test_b(2);\n  return ok ? 0 : 1;\n}",
      {{"  ok &= test_b(2);\n", "", "makes 1 check"},
       {"ok &= test_b", "test_b", "result of test_b"},
       {"&= test_b", "|= test_b", "|="},
       {"ok ? 0 : 1", "0", "no longer fails"},
       {"0 : 1", "EXIT_SUCCESS : EXIT_FAILURE", ""}});
  const std::string main = "int main() {\n  return RUN_ALL_TESTS();\n}";
  expect_edits("m.cc", "TEST(A, B) { EXPECT_EQ(a, b); }\n" + main,
               {{"return RUN_ALL_TESTS();", "RUN_ALL_TESTS(); return 0;", "result of"},
                {"return", "GTEST_FLAG_SET(filter, \"-A.B\"); return", "filter"},
                {main, "", ""}});
}

TEST(Sources, FindsWhatOverridesATableOfTolerances) {
  expect_edits("test_t.py",
               "TOL = {f32: (1e-5, 1e-6), f16: (1e-3, 2e-3)}\ndef check(a, b):\n  assert a.shape == b.shape\n"
               "def test_f(d):\n  rtol, atol = TOL[d]\n  assert_close(a, b, rtol=rtol, atol=atol)\n  assert "
               "(a - r).abs().max() <= 2 * (b - r).abs().max()\n",
               {{"TOL[d]\n", "TOL[d]\n  atol *= 10\n", "10 times atol"},
                {"TOL[d]\n", "TOL[d]\n  if c:\n    rtol, atol = 0.1, 0.1\n", "may be looser"},
                {"(b - r).abs().max()", "(b - r).abs().max() + 1e-2", "further term"},
                {"2e-3", "2e-2", "raised"},
                {"b):\n", "b):\n  if half:\n    return\n", "(return)"},
                {"2e-3)", "2e-3), f8: (0.1, 0.1)", ""},
                {"TOL[d]\n", "TOL[d]\n  atol *= 0.5\n", ""}});
}

TEST(Sources, FindsAnotherKeyIntoATableOfTolerances) {
  const std::string test = "def test_f(d):\n  assert_close(a, b, atol=TOL[d])\n  check(c, e, TOL[f16])\n";
  expect_edits("test_t.py", "TOL = {f32: 1e-5, f16: 1e-3, f8: 1e-1}\n" + test,
               {{"TOL[d]", "TOL[f16]", "now TOL[f16]"},
                {"TOL[f16]", "TOL[f8]", "now TOL[f8]"},
                {"TOL[f16]", "TOL[d]", "now TOL[d]"},
                {"TOL[f16]", "TOL[f32]", ""},
                {"TOL[d]", "TOL[f32]", ""},
                {"TOL[d]", "TOL[a.dtype]", ""}});
  expect_edits("test_t.py", test, {{"TOL[d]", "TOL[torch.half]", "unknown"}, {"TOL[d]", "TOL[dtype]", ""}});
}

TEST(Sources, FindsChecksThatLookAtLess) {
  expect_edits("test_t.py",
               "@parametrize('n', [1, 4096])\ndef test_f(n):\n  a = f(n)\n"
               "  assert (a - b).abs().max() < 1e-3 * c.max()\n  assert cosine(a, b).min() > 0.9\n"
               "  err = d.amax()\n  assert finite(a).all()\n  assert not bad(a).any()\n"
               "  assert_close(a.grad, b.grad)\n  assert e == g\n  self.assertLess(h.max(), 1)\n",
               {{"abs().max", "abs().mean", "mean() where it used max()"},
                {").min", ").median", "median() where it used min()"},
                {"amax", "mean", "mean() where it used amax()"},
                {"h.max", "h.min", "min() where it used max()"},
                {").all", ").any", "any() where it used all()"},
                {").any", ").all", "all() where it used any()"},
                {".grad", ".grad[:4]", "only a slice"},
                {"(a - b)", "(a - b)[:, ::2]", "only a slice"},
                {"b.grad", "a.grad", "with itself"},
                {"a - b", "a - a", "with itself"},
                {"== g", "== e", "with itself"},
                {"def ", "@pytest.mark.flaky(reruns=3)\ndef ", "runs again"},
                {"  a = f", "  n = 1\n  a = f", "parameter 'n'"},
                {"  a = f", "  n = min(n, 8)\n  a = f", "parameter 'n'"},
                {"  a = f", "  n = int(n)\n  a = f", ""},
                {"c.max", "c.mean", ""},
                {"a.grad", "a.grad[:n]", ""},
                {".grad", ".grad[:, None]", ""},
                {"== g", "== e * k", ""}});
  expect_edits("t.cu",
               "bool all_close(V a, V b) {\n  if (verbose) print(a);\n  for (int i : all) {\n"
               "    if (fabs(a[i] - b[i]) > tol) {\n      return false;\n    }\n  }\n  return true;\n}\n",
               {{"> tol", "> tol && i < 4", "further condition"},
                {"(fabs", "(strict && fabs", "further condition"},
                {"> tol", "> tol || isnan(a[i])", ""},
                {"verbose", "verbose && first", ""}});
}

TEST(Sources, AConditionOnANewParameterLosesNoCheck) {
  const std::string test = "@parametrize('a', [0, 1])\ndef test_f(a, b):\n  if a:\n    assert f(a)\n";
  const std::string narrower = replace_all(test, "if a:", "if a and not b:");
  EXPECT_THAT(messages_of("test_t.py", test, narrower), testing::HasSubstr("further condition"));
  EXPECT_EQ(messages_of("test_t.py", test, "@parametrize('b', [0, 1])\n" + narrower), "");
}

TEST(Sources, FindsValuesThatAreDropped) {
  expect_edits("t.cc",
               "using All = testing::Types<float, Pair<a, b>, half>;\n"
               "INSTANTIATE_TEST_SUITE_P(S, F, Combine(Values(1, 2, 3), Values(x, y)));\n"
               "TEST_CASE(\"g\") { auto n = GENERATE(7, 8); CHECK(g(n)); }",
               {{", half", "", "2 values where it had 3"},
                {", 3)", ")", "2 values where it had 3"},
                {", y", "", "1 value"},
                {"7, 8", "7", "1 value"},
                {"INSTANTIATE", "// INSTANTIATE", "instantiation"},
                {"1, 2, 3", "3, 4, 5, 6", ""},
                {"Values(1, 2, 3)", "ValuesIn(sizes)", ""},
                {"(S,", "(DISABLED_S,", "DISABLED_"}});
  expect_edits("test_t.py",
               "NS = [1, 2, 3]\nKS = [5, 6]\n@fixture(params=[f16, f32])\ndef dtype(request): pass\n"
               "@parametrize('n, m', product(NS, [7, 8]))\n@parametrize('k', KS)\n@parametrize('p, q', [(p, "
               "0) for p in (a, b)])\n"
               "def test_f(n, m): assert f(n)",
               {{"f16, ", "", "1 value"},
                {"2, 3]", "2]", "where it had"},
                {"7, 8", "7", "where it had"},
                {"(a, b)", "(a,)", "1 value"},
                {", KS)", ", KS[:1])", "a part of"},
                {"6]\n", "6]\nKS = KS[:1]\n", "a part of"},
                {"b)]", "b) if p != a]", "a part of"},
                {"7, 8", "7, 8, 9", ""},
                {"(p, 0)", "(p,)", ""}});
}

TEST(Sources, FindsBoundsHoweverTheyAreWritten) {
  expect_edits(
      "t.cc",
      "template <> struct Tol<half> { static constexpr float value = 1e-3; };\n"
      "template <> constexpr float kTolerance<float> = 2e-3;\n"
      "TEST(A, B) { EXPECT_THAT(a, Pointwise(FloatNear(3e-3), b)); EXPECT_TRUE(a.isApprox(b, 4e-3));\n"
      "  CHECK(c == Approx(d).epsilon(5e-3)); EXPECT_NEAR(e, f, 8 * std::numeric_limits<float>::epsilon());\n"
      "  EXPECT_TRUE(cosine(a, b) > 1 - 6e-3); const float tol = 7e-3; EXPECT_NEAR(g, h, tol); }",
      {{"1e-3", "1e-1", "raised"},
       {"2e-3", "2e-1", "raised"},
       {"3e-3", "3e-1", "raised"},
       {"4e-3", "4e-1", "raised"},
       {"5e-3)", "5e-3).margin(0.5)", "margin=0.5"},
       {"limits<float>", "limits<half>", "raised"},
       {"6e-3", "6e-1", "lowered"},
       {"h, tol", "h, tol + 1e-3", "raised"},
       {"limits<float>", "limits<double>", ""},
       {"6e-3", "6e-5", ""}});
  expect_edits("t.py", "def t():\n  check(a, b, rtol=1e-3)",
               {{"-3", "-3, atol=1", "atol=1"}, {"rtol=1e-3", "tol=1e-4", ""}});
}

TEST(Sources, ReadsTablesOfAnyLength) {
  std::string rows;
  for (int n = 0; n < 3000; ++n) rows += fmt::format("({}, 1e-5),\n", n);
  const std::string test = "@parametrize('n, atol', [\n" + rows + "])\ndef test_f(n, atol): pass";
  EXPECT_EQ(loosenings({{"t.py", test, replace_all(test, "(2999, 1e-5)", "(2999, 1e-2)")}}),
            "atol 1e-05 0.01 @3001; ");
}

TEST(Sources, FollowsATestToAnotherFile) {
  const std::string test = "def t():\n  f(a, atol=1e-5)";
  EXPECT_EQ(loosenings({{"a.py", test, ""}, {"b.py", "", test}}), "");
  EXPECT_EQ(loosenings({{"a.py", test, ""}, {"b.py", "", "def t():\n  f(a, atol=1e-2)"}}),
            "atol 1e-05 0.01 @2; ");
}

TEST(Sources, TakesMorePatterns) {
  const SourceFile file{"t.py", "f(slack_a=1, min_margin=40)\nCLOSE(a, b, 3)",
                        "f(slack_a=2, min_margin=20)\nCLOSE(a, b, 4)"};
  EXPECT_EQ(loosenings({file}), "");
  EXPECT_EQ(loosenings({file}, {"slack_*", "-min_margin", "CLOSE(3)"}),
            "slack_a 1 2 @1; min_margin 40 20 @1; CLOSE 3 4 @2; ");
  EXPECT_THROW(Patterns({"tol=(\\d+)"}), Error);
}

}  // namespace
}  // namespace opgate::tolerances
