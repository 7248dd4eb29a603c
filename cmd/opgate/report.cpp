#include "dashboard/page.h"
#include "model/documents.h"
#include "output.h"
#include "past_flags.h"
#include "support/error.h"

namespace opgate::cli::report_command {
namespace {

struct Flags {
  SeriesFlags series;
  std::optional<std::string> verdict;
  std::optional<std::string> commit_url;
  std::optional<std::string> title;
};

std::string commit_url(const Flags& flags, const std::optional<Git>& git) {
  if (flags.commit_url) {
    if (!flags.commit_url->starts_with("https://") && !flags.commit_url->starts_with("http://"))
      fail(
          "--commit-url takes a web address to which a commit's id is added, such as "
          "https://example.com/team/kernels/commit/");
    return *flags.commit_url;
  }
  if (!git) return "";
  const ProgramOutput origin = git->attempt({"remote", "get-url", "origin"});
  return origin.exit_code == 0 ? dashboard::commit_url_of(origin.out.substr(0, origin.out.find('\n'))) : "";
}

ExitCode run(const Flags& flags) {
  const fs::path db = flags.series.shared.database();
  history::TrendQuery query = flags.series.query(history::TrendMetric::time);
  dashboard::Page page{flags.title.value_or("opgate history"), commit_url(flags, query.git)};
  if (flags.verdict) page.verdict = load_verdict(*flags.verdict);
  if (!flags.verdict || history::has_history(db)) {
    page.time = history::trend_of(db, query);
    query.metric = history::TrendMetric::error;
    page.error = history::trend_of(db, query);
  }
  const fs::path output = flags.series.shared.output.value_or("opgate-report.html");
  write_atomically(output, dashboard::page_html(page));
  tell("wrote " + display_path(output));
  return ExitCode::pass;
}

void define(const Command& command) {
  auto& flags = command.state<Flags>();
  flags.series.add(command);
  flags.series.shared.add_output(command, "Where to write the page (default: opgate-report.html)");
  command.option("--verdict", flags.verdict, "FILE", "Also show the two sides' samples of this verdict");
  command.option("--commit-url", flags.commit_url, "URL",
                 "What precedes a commit's id in a link (default: from the remote origin)");
  command.option("--title", flags.title, "TEXT", "The page's heading");
  command.example("opgate report -o public/index.html", "A dashboard that needs no server or network");
  command.action([&flags] { return run(flags); });
}

const Registration registration(Group::past, "report", "Write the history as one HTML page", define);

}  // namespace
}  // namespace opgate::cli::report_command
