#include "deliver.h"
#include "model/documents.h"
#include "output.h"
#include "publish/publish.h"
#include "report/report.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::cli::post_command {
namespace {

struct PostCommand {
  std::string verdict_file;
  std::optional<OutputFormat> format;
  PostFlags post;

  [[nodiscard]] ExitCode run() const {
    if (post.targets.empty() && !format) {
      fail("name a target with --to ({}), or a format to print with --format.",
           join(publish::target_names(), ", "));
    }
    const Verdict verdict = load_verdict(verdict_file);
    if (format) print(report::render(verdict, *format, use_colour(), terminal_width()));
    if (post.targets.empty()) return ExitCode::pass;
    if (!post.dry_run) return post_verdict(verdict, post, verdict_file).value_or(ExitCode::pass);
    preview_post(verdict, post, format);
    return ExitCode::pass;
  }
};

void define(const Command& command) {
  auto& state = command.state<PostCommand>();
  command.required("VERDICT", state.verdict_file, "A file that check, compare, audit or merge wrote with -o");
  state.post.add(command, "--to");
  command.choice("--format", all_names<OutputFormat>(), "", "Print the verdict too",
                 [&state](const std::string& name) { state.format = enum_named<OutputFormat>(name); });
  command.example("opgate post verdict.json --to github,slack",
                  "In CI: a comment, a commit status and a message");
  command.example(
      "opgate post verdict.json --to gitlab --repository team/kernels --pull-request 12 --dry-run",
      "Show what would be sent");
  command.example("opgate post verdict.json --format junit > opgate.xml", "For any other CI");
  command.action([&state] { return state.run(); });
}

const Registration registration(Group::gate, "post", "Publish a saved verdict", define);

}  // namespace
}  // namespace opgate::cli::post_command
