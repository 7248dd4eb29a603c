#include "shared_flags.h"

#include "support/error.h"
#include "support/text.h"

namespace opgate::cli {

void SharedFlags::add_suite(const Command& command) {
  command.option("--suite", suite, "FILE",
                 "The suite (default: the nearest opgate.toml, else the built-in one)");
}

void SharedFlags::add_device(const Command& command, const std::string& help) {
  command.option("--device", device, "auto|cpu|cuda[:N]", help);
}

void SharedFlags::add_filter(const Command& command) {
  command.option("--filter", filters, "GLOB",
                 "Only the cases whose id matches; * crosses /. May be repeated");
}

void SharedFlags::add_suite_and_db(const Command& command) {
  add_suite(command);
  command.option("--db", db, "FILE", "The history (default: .opgate/history.db beside the suite)");
}

void SharedFlags::add_output(const Command& command, const std::string& help) {
  command.output("-o,--output", output, help);
}

void SharedFlags::add_format(const Command& command, OutputFormat last) {
  command.choice("--format", format, "What to print", static_cast<std::size_t>(last) + 1);
}

void SharedFlags::add_tests(const Command& command) {
  command.option("--pytest", pytest, "ARGS",
                 "Take the project's own tests as cases, given pytest's arguments. May be repeated");
  command.option("--compare", compare, "NAME",
                 "A comparison helper of those tests, such as mylib.testing.check. May be repeated");
}

suite::Location SharedFlags::location() const {
  if (pytest.empty() && !compare.empty()) fail("--compare names a helper of tests, so it needs --pytest.");
  std::vector<suite::TestTable> tests;
  tests.reserve(pytest.size());
  for (const std::string& arguments : pytest) tests.push_back({arguments, compare});
  return suite::locate(suite, std::move(tests));
}

DeviceChoice SharedFlags::device_choice() const {
  const std::string text = lowercase(device.value_or("auto"));
  if (text == "auto") return {};
  const std::size_t colon = text.find(':');
  const std::optional<DeviceKind> kind = enum_named<DeviceKind>(text.substr(0, colon));
  if (kind && colon == std::string::npos) return {kind};
  constexpr int most_cards = 1024;
  const auto index = kind && is_gpu(*kind) ? parse_integer(text.substr(colon + 1)) : std::nullopt;
  if (!index || *index < 0 || *index > most_cards)
    fail("--device takes auto, cpu, cuda or cuda:N, not '{}'.", text);
  return {kind, static_cast<int>(*index)};
}

ExitCode exit_code_of(Outcome outcome) {
  if (outcome == Outcome::pass) return ExitCode::pass;
  return outcome == Outcome::fail ? ExitCode::fail : ExitCode::undecided;
}

ExitCode after_mishap(ExitCode code) {
  return code == ExitCode::fail ? code : ExitCode::error;
}

}  // namespace opgate::cli
