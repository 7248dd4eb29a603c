#include "sources/commands/command_source.h"

#include <fstream>

#include "binary/build_facts.h"
#include "formats/read.h"
#include "measure/rounds.h"
#include "repo/stale_build.h"
#include "sources/commands/command_line.h"
#include "sources/diagnosis.h"
#include "sources/last_words.h"
#include "sources/project_program.h"
#include "support/digest.h"
#include "support/encoding.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::sources {
namespace {

bool is_binary(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file).read(start.data(), 4);
  return start == "\177ELF";
}

/// The files of the checkout that the command names.
std::vector<fs::path> named_files(const Checkout& checkout, const std::string& command) {
  std::vector<fs::path> files;
  for (const std::string& word : words_in(in_own_tree(checkout, command))) {
    const fs::path file = (checkout.location.folder / word).lexically_normal();
    std::error_code too_long;
    if (fs::is_regular_file(file, too_long) && is_inside(file, checkout.top)) files.push_back(file);
  }
  return files;
}

/// Of a program that the checkout has built: itself, the libraries that it links there or that lie beside it,
/// and the files that it is given. What any other command runs is not known, so that digest is the commit's,
/// after a `?`.
std::string digest_of_command(const Checkout& checkout, const std::string& command) {
  constexpr std::uintmax_t largest_hashed = 1 << 28;
  const std::vector<fs::path> named = named_files(checkout, command);
  const auto program = std::ranges::find(named, fs::path(program_name(command)), &fs::path::filename);
  if (program == named.end() || !is_binary(*program))
    return "?" + (checkout.source.commit.empty() ? random_id()
                                                 : sha256(checkout.source.commit + checkout.source.changes));
  std::vector<fs::path> files = named;
  for (const std::string& word : words_in(run_program({{"ldd", program->string()}}).out)) {
    if (word.starts_with('/') && is_inside(word, checkout.top)) files.emplace_back(word);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(program->parent_path())) {
    if (entry.path().extension() == ".so" && entry.is_regular_file()) files.push_back(entry.path());
  }
  std::set<std::string> digests;
  for (const fs::path& file : files)
    digests.insert(fs::file_size(file) > largest_hashed && !is_binary(file)
                       ? std::to_string(fs::file_size(file))
                       : sha256_of_file(file));
  return sha256(join({digests.begin(), digests.end()}, " "));
}

std::optional<Timer> timer_of(const RunInfo& info, const std::string& name) {
  if (info.harness == "hyperfine") return Timer::host;
  if (info.harness == "Google Benchmark" && name.find("manual_time") == std::string::npos) return Timer::host;
  return info.environment.timer;
}

class Command {
 public:
  Command(const OwnRun& run, Side side, const OwnProgram& program, const OwnProgram& of_head)
      : run_(run),
        checkout_(*run.checkouts[side]),
        side_(side),
        program_(program),
        head_id_(of_head.spec.id),
        own_imports_(editable_installs_in(checkout_)) {}

  /// The selected cases of one process, under the head's ids.
  std::vector<CaseResult> run(const measure::CaseIds& wanted) {
    if (!wanted.empty() && wanted.size() < all_cases_ && can_narrow_) {
      if (std::optional<std::vector<CaseResult>> cases = run_narrowed(wanted)) return std::move(*cases);
      can_narrow_ = false;
    }
    try {
      return run_once(program_.arguments, {});
    } catch (const Error& error) {
      if (side_ == Side::head) throw;
      failure = error.what();
      return transformed(
          wanted, [&](const std::string& id) { return result_of({id}, CaseStatus::crashed, failure); });
    }
  }

  /// From a process of its own, since tracing would change the harness's times. How many calls that made is
  /// not known, so the longest kernel counts as launched once. None where the case cannot be run alone.
  std::vector<Launch> trace(const std::string& id) {
    const TemporaryFolder folder;
    const fs::path file = folder.path() / "launches.json";
    std::string command = program_.arguments;
    Variables variables{{"CUDA_INJECTION64_PATH", runtime_folder() / "libopgate-worker.so"},
                        {"OPGATE_LAUNCHES_FILE", file}};
    if (all_cases_ > 1 && !(can_narrow_ && narrow_command(command, variables, harness_, {names_[id]})))
      return {};
    if (run_once(command, variables, profile_timeout.seconds).size() != 1 || !fs::exists(file)) return {};
    std::vector<Launch> launches = protocol::decode<protocol::Samples>(read_bytes(file)).launches;
    std::erase_if(launches, [](const Launch& one) {
      return one.grid.empty() || passes_filters({"*block_stream*", "*timestamps_kernel*"}, one.kernel);
    });
    if (launches.empty()) return {};
    const double calls = std::ranges::max(launches, {}, &Launch::time_ns).count;
    std::erase_if(launches, [&](const Launch& one) { return one.count < calls / 10; });  // the set-up's
    return per_call(std::move(launches), calls);
  }

  std::string failure;  ///< of the base

 private:
  /// Nothing where the program does not take its harness's filter, as a wrapper may not.
  std::optional<std::vector<CaseResult>> run_narrowed(measure::CaseIds wanted) {
    std::erase_if(wanted, [&](const std::string& id) { return !names_.contains(id); });
    std::string command = program_.arguments;
    Variables variables;
    if (!narrow_command(command, variables, harness_,
                        transformed(wanted, [&](const auto& id) { return names_[id]; })))
      return std::nullopt;
    try {
      std::vector<CaseResult> cases = run_once(command, variables);
      const auto is_there = [&](const std::string& id) {
        return std::ranges::count(cases, id, &CaseResult::id) > 0;
      };
      return std::ranges::all_of(wanted, is_there) ? std::optional(std::move(cases)) : std::nullopt;
    } catch (const Error&) {
      return std::nullopt;  // where the filter is not the cause, the whole command meets it again
    }
  }

  std::vector<Result> execute(const std::string& command, const Variables& variables, double timeout_s) {
    const suite::BenchmarkTable& table = *program_.table;
    const TemporaryFolder folder;
    const fs::path out = folder.path() / "out";
    const bool names_out = command.find("{out}") != std::string::npos;
    Program program = own_program_in(checkout_, table, run_.target);
    std::string line = replace_all(in_own_tree(checkout_, command), "{out}", shell_quote(out.string()));
    if (!own_imports_.empty()) {
      program.variables["PYTHONPATH"] += ":" + own_imports_;
      line = replace_all(line, "PYTHONPATH=", "PYTHONPATH=" + shell_quote(own_imports_) + ":");
    }
    program.arguments = {"/bin/bash", "-o", "pipefail", "-ec", line};
    for (const auto& [name, value] : variables) program.variables[name] = value;
    // Google Benchmark then needs no flags.
    if (!names_out && table.pattern.empty() && table.columns.empty())
      program.variables["BENCHMARK_OUT"] = out;
    const ProgramOutput output = run_program(program, {}, std::chrono::duration<double>(timeout_s));
    const std::string title = (side_ == Side::base ? "in the base, " : "") + program_.title();
    if (output.timed_out)
      fail("{} did not finish in {:g} s. If it needs longer, raise `timeout` in the suite.", title,
           timeout_s);
    if (output.exit_code != 0) {
      fail("{} exited with status {}: {}", title, output.exit_code,
           last_words(redact_secrets(trim(output.err).empty() ? output.out : output.err)));
    }
    if (names_out && !fs::exists(out)) fail("{} wrote nothing to {{out}}.", title);
    const std::string printed = table.pattern.empty() ? output.out : output.out + "\n" + output.err;
    try {
      return formats::parse_results(fs::exists(out) ? read_text(out) : decode_text(printed, "its output"),
                                    out,
                                    {.device = run_.target.kind,
                                     .columns = table.columns,
                                     .unit = table.unit,
                                     .last_sitting_only = true,
                                     .pattern = table.pattern});
    } catch (const Error& error) {
      fail("{} gave no case: {} A suite can name `columns`, or a `pattern` for console output.", title,
           redact_secrets(replace_all(error.what(), display_path(out), "its output")));
    }
  }

  std::vector<CaseResult> run_once(const std::string& command, const Variables& variables,
                                   std::optional<double> timeout_s = {}) {
    const Elapsed elapsed;
    std::vector<Result> results = execute(command, variables, timeout_s.value_or(program_.table->timeout_s));
    std::size_t count = 0;
    for (const Result& result : results) count += result.cases.size();
    all_cases_ = std::max(all_cases_, count);
    const auto& renamed = run_.checkouts.head->suite.renamed;
    std::vector<CaseResult> cases;
    std::set<std::string> seen;
    for (Result& result : results) {
      harness_ = result.info.harness;
      for (CaseResult& read : result.cases) {
        Case spec = suite::own_case(checkout_.suite, program_.spec.id + redact_secrets(without_tree(read.id)),
                                    *program_.table);
        if (side_ == Side::base) {
          const std::string id = suite::current_id(renamed, spec.id);
          spec.id = head_id_ + id.substr(program_of(id).size());
        }
        if (!seen.insert(spec.id).second)
          fail("{} gives {} for several devices or commits. Make it give one.", program_.title(), read.id);
        if (!passes_filters(run_.selection.filters, spec.id)) continue;
        if (read.status == CaseStatus::ok && !read.time_ns && spec.skip.empty())
          fail("{} gives no time for {}: {}. Report it as a time or a rate.", program_.title(), read.id,
               read.message);
        names_[spec.id] = formats::without_namesake_number(read.id);
        if (!spec.skip.empty()) read = {.status = CaseStatus::skipped, .message = spec.skip};
        CaseResult& measured = cases.emplace_back(result_of(spec, read.status, redact_secrets(read.message)));
        measured.timer = timer_of(result.info, read.id);
        measured.time_ns = read.time_ns;
        measured.runs = std::move(read.runs);
        measured.bytes = read.bytes;
        measured.faults = std::move(read.faults);
        measured.counters = std::move(read.counters);
        measured.cost_s = to_digits(elapsed.seconds() / static_cast<double>(count), 2);
      }
    }
    return cases;
  }

  /// hyperfine's names are commands, which may hold the checkout's path.
  [[nodiscard]] std::string without_tree(const std::string& name) const {
    return replace_all(name, checkout_.top.string(), ".");
  }

  const OwnRun& run_;
  const Checkout& checkout_;
  Side side_;
  const OwnProgram& program_;
  std::string head_id_;
  std::string own_imports_;
  std::string harness_;
  std::map<std::string, std::string> names_;  ///< the harness's, by id
  std::size_t all_cases_ = 0;
  bool can_narrow_ = true;
};

/// Whether the change is what adds the program. Only the base's own suite vouches that it has one.
bool is_added(const OwnRun& run, const OwnProgram& in_base) {
  const Checkout& base = *run.checkouts.base;
  const Checkout& head = *run.checkouts.head;
  if (in_base.table->line > 0 && base.location.lender.empty()) return false;
  for (const fs::path& file : named_files(head, in_base.arguments)) {
    const fs::path place = file.lexically_relative(head.top);
    const bool is_program = file.filename() == program_name(in_base.arguments);
    if (!is_program || fs::exists(base.top / place) || in_base.arguments.find("&&") != std::string::npos)
      continue;
    if (is_binary(file) && base.suite.build.empty())
      fail("the base has no {}. Say how to build it with --build, or with `build` in the suite.",
           place.string());
    return true;
  }
  return false;
}

/// The base's build would overwrite the head's, and both sides would run one program.
void refuse_shared_build(const Checkout& base, const std::string& command) {
  if (base.head_top.empty()) return;
  const std::vector<std::string> built = words_in(replace_all(base.suite.build, "=", " "));
  for (const fs::path word : words_in(command)) {
    if (!word.is_absolute() || is_inside(word, base.head_top) || is_inside(word, base.top) ||
        !is_binary(word))
      continue;
    if (word.native().starts_with("/usr/") || word.native().starts_with("/bin/")) continue;
    for (const fs::path output : built) {
      if (output.is_absolute() && is_inside(word, output) && word.filename() == program_name(command) &&
          built.front() != output)
        fail(
            "both sides would run {}, which is built outside the checkout. Build into a folder of the "
            "checkout.",
            word.string());
    }
  }
}

/// A program that measures gives other figures each time.
bool never_varies(const BySide<std::vector<CaseResult>>& cases) {
  return !cases.base.empty() &&
         std::ranges::equal(cases.base, cases.head, [](const CaseResult& base, const CaseResult& head) {
           const auto is_first = [&](const Run& one) { return one.blocks == head.runs.front().blocks; };
           return !head.runs.empty() && std::ranges::all_of(head.runs, is_first) &&
                  std::ranges::all_of(base.runs, is_first);
         });
}

}  // namespace

ProgramOutcome measure_command(OwnRun& run, BySide<const OwnProgram*> programs) {
  ProgramOutcome outcome{.has_cases = true};
  if (programs.base != nullptr && is_added(run, *programs.base)) programs.base = nullptr;
  if (programs.base != nullptr) refuse_shared_build(*run.checkouts.base, programs.base->arguments);
  BySide<std::optional<Command>> commands;
  for (const Side side : measure::both_sides) {
    if (programs[side] == nullptr) continue;
    const Checkout& checkout = *run.checkouts[side];
    std::vector<fs::path> binaries = named_files(checkout, programs[side]->arguments);
    std::erase_if(binaries, [](const fs::path& file) { return !is_binary(file); });
    if (programs[side]->arguments.find("&&") == std::string::npos)  // else it may build them itself
      repo::refuse_stale_libraries(checkout, {binaries.begin(), binaries.end()});
    SuiteInfo& info = run.results[side]->info.suite;
    info.providers[programs[side]->spec.id] = digest_of_command(checkout, programs[side]->arguments);
    if (!binaries.empty())
      info.builds[programs[side]->spec.id] = binary::build_facts(binaries.front(), checkout.top);
    commands[side].emplace(run, side, *programs[side], *programs.head);
  }
  const auto stored = run.baseline != nullptr ? index_by_id(*run.baseline) : decltype(index_by_id({}))();
  const Elapsed elapsed;
  double first_run_s = 0;
  measure::Schedule schedule = run.schedule;
  schedule.seconds_left = [&] {
    constexpr double least_s = 60;
    constexpr double runs = 24;
    return run.budget_s.value_or(std::max(least_s, runs * first_run_s)) - elapsed.seconds();
  };
  outcome.measured = measure::measure_in_rounds(
      {.has_base = commands.base.has_value(),
       .run =
           [&](Side side, const measure::CaseIds& wanted) {
             const Elapsed running;
             std::vector<CaseResult> cases = commands[side]->run(wanted);
             if (wanted.empty()) first_run_s = std::max(first_run_s, running.seconds());
             return cases;
           },
       .stored = [&](const std::string& id) { return stored.contains(id) ? stored.at(id) : nullptr; },
       .name = programs.head->spec.id},
      schedule);
  BySide<std::vector<CaseResult>>& cases = outcome.measured.cases;
  if (commands.base && outcome.measured.complete && is_gpu(run.target.kind) && run.target.allow_cupti) {
    schedule.context.cases = cases.head.size();
    const std::vector<BySide<CaseResult*>> slower = slower_cases(cases, schedule.context);
    const auto trace = [&](const std::string& id) {
      const auto sides =
          *std::ranges::find(slower, id, [](const BySide<CaseResult*>& one) { return one.head->id; });
      for (const Side side : measure::both_sides) {
        if (sides.head->timer != Timer::host) sides[side]->launches = commands[side]->trace(id);
      }
      return BySide<protocol::Profiled>();
    };
    add_profiles(slower, trace, outcome.measured.notes);
  }
  if (never_varies(cases))
    outcome.measured.notes.push_back(
        fmt::format("Every run of {} gave the very same figures on both sides. Check that it measures, and "
                    "prints no stored file.",
                    programs.head->title()));
  if (commands.base && !commands.base->failure.empty() && cases.base.empty()) {
    for (const CaseResult& measured : cases.head)
      cases.base.push_back(result_of({measured.id}, CaseStatus::crashed, commands.base->failure));
  }
  return outcome;
}

}  // namespace opgate::sources
