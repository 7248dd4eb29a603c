#include "sources/pytest/pytest_run.h"

#include "model/fields.h"
#include "sources/providers/worker_program.h"
#include "support/installation.h"
#include "support/text.h"

namespace opgate::sources {

void list_fields(auto& f, PytestRun& v) {
  f("listed", v.listed);
  f("cases", v.cases);
  f("out_of_memory", v.out_of_memory);
  f("versions", v.versions);
  f("digest", v.digest);
  f("failure", v.failure);
}

namespace {

Program pytest_program(const Checkout& checkout, const suite::TestTable& table, const Target& target) {
  Program program{{python_of(checkout), "-m", "opgate._pytest_main"}, checkout.location.folder};
  Variables& variables = program.variables;
  variables["CUDA_VISIBLE_DEVICES"] = is_gpu(target.kind) ? visible_device(target) : "";
  variables["PYTHONHASHSEED"] = "0";
  variables["PYTHONDONTWRITEBYTECODE"] = "1";
  for (const auto& [name, value] : table.variables) variables[name] = value;
  for (const auto& [name, value] : checkout.variables) variables[name] = value;
  std::string& path = variables["PYTHONPATH"];
  path = (runtime_folder() / "python").string() + (path.empty() ? "" : ":" + path);
  set_import_path(checkout, program);
  return program;
}

}  // namespace

PytestRun run_pytest(const Checkout& checkout, Side side, const suite::TestTable& table, const Target& target,
                     const TestChoice& choice) {
  const TemporaryFolder folder;
  const fs::path request = folder.path() / "request.json";
  const fs::path answer = folder.path() / "answer.json";
  write_atomically(request, compact_json({{"arguments", table.arguments},
                                          {"compare", table.compare},
                                          {"timeout_s", table.timeout_s},
                                          {"is_base", side == Side::base},
                                          {"head_folder", checkout.head_folder.string()},
                                          {"chosen", choice.chosen},
                                          {"others", choice.others},
                                          {"take_unlisted", choice.take_unlisted},
                                          {"filters", choice.filters},
                                          {"seeds", choice.seeds},
                                          {"list_only", choice.list_only}}));
  // pytest looks upwards for its settings, and from a cached base it would reach the head's.
  if (checkout.lease) write_atomically(checkout.top.parent_path().parent_path() / "pytest.ini", "[pytest]\n");
  Program program = pytest_program(checkout, table, target);
  program.arguments.insert(program.arguments.end(), {request, answer});
  const ProgramOutput output = run_program(program);
  const std::string what =
      fmt::format("{}pytest {}", side == Side::base ? "in the base, " : "", table.arguments);
  if (output.exit_code != 0) fail("{}: {}", what, redact_secrets(std::string(trim(output.err))));
  const Json json = parse_json(read_bytes(answer), what);
  if (json.contains("error")) fail("{}: {}", what, redact_secrets(text_at(json, "/error")));

  auto run = read_json_as<PytestRun>(json, what);
  run.failure = redact_secrets(std::move(run.failure));
  if (side == Side::head && !run.failure.empty()) fail("{}: {}", what, run.failure);
  if (side == Side::head && run.listed.empty() && run.cases.empty())
    fail("{}: there is no test to run. Check the arguments with: pytest --collect-only {}", what,
         table.arguments);
  for (CaseResult& measured : run.cases) {
    const Case spec = suite::test_case(checkout.suite, measured.id, table);
    measured.message = redact_secrets(std::move(measured.message));
    if (!spec.skip.empty()) measured = {.id = spec.id, .status = CaseStatus::skipped, .message = spec.skip};
    measured.tags = spec.tags;
    measured.rules = spec.rules;
    measured.line = spec.line;
    measured.is_test = true;
  }
  return run;
}

}  // namespace opgate::sources
