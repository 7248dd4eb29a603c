#include "report/report.h"

#include "model/documents.h"
#include "report/case_table.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::report {

std::string render(const Verdict& verdict, std::string_view format, bool colour, std::size_t width) {
  if (format == "table") return terminal(verdict, colour, width);
  if (format == "markdown") return markdown(verdict);
  if (format == "csv") return figure_table(Digest(verdict)).csv();
  if (format == "junit") return junit(verdict);
  // The same JSON, spelt so that a CI's log reader finds no "##[command]" in it.
  if (format == "json") return replace_all(verdict_text(verdict), "##", "#\\u0023");
  fail("a verdict cannot be printed as '{}': use table, json, markdown, csv or junit.", format);
}

}  // namespace opgate::report
