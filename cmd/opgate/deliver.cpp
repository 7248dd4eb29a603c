#include "deliver.h"

#include "model/documents.h"
#include "output.h"
#include "report/report.h"
#include "support/error.h"

namespace opgate::cli {

void PostFlags::add(const Command& command) {
  command.option("--post", targets, "TARGET", "Publish the verdict. May be repeated");
}

void PostFlags::validate() const {
  if (!targets.empty()) fail("--post does not know the target '{}'.", targets.front());
}

ExitCode deliver(const Verdict& verdict, const SharedFlags& shared, const PostFlags& post) {
  if (shared.output) save_document(*shared.output, verdict_text(verdict));
  print(report::render(verdict, shared.format, use_colour()));
  post.validate();
  return exit_code_of(verdict.outcome);
}

}  // namespace opgate::cli
