#include "keep.h"

#include "history/record.h"
#include "model/documents.h"
#include "output.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace opgate::cli {

void check_destinations(const SharedFlags& shared, const std::optional<std::string>& result_file) {
  history::check_database(shared.database());
  for (const std::optional<std::string>& file : {shared.output, result_file}) {
    if (file && fs::is_directory(*file)) fail("{} is a folder. Name a file.", *file);
    if (file) refuse_to_replace_newer(*file);
  }
}

bool keep_run(const Result& result, const Verdict& verdict, const SharedFlags& shared,
              const std::optional<std::string>& result_file) {
  const suite::Location location = shared.location();
  const std::string text = result_text(result);
  bool kept = true;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::runtime_error& error) {
      tell(fmt::format("error: {}", error.what()));
      kept = false;
    }
  };
  if (result_file) attempt([&] { save_document(*result_file, text); });
  attempt([&] {
    location.make_state_folder();
    save_document(location.state_folder() / "result.json", text);
    save_document(location.state_folder() / "verdict.json", verdict_text(verdict));
  });
  attempt([&] { history::record(shared.database(), result, &verdict); });
  return kept;
}

ExitCode final_exit_code(ExitCode code, bool kept) {
  if (interrupt_requested()) return ExitCode::interrupted;
  return kept ? code : after_mishap(code);
}

}  // namespace opgate::cli
