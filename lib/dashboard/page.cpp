#include "dashboard/page.h"

#include "dashboard/page_data.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/text.h"
#include "text/escape.h"

namespace opgate::dashboard {
namespace {

std::string page_file(std::string_view name) {
  const fs::path path = runtime_folder() / "dashboard" / name;
  if (name.starts_with("dygraph") && !fs::exists(path))
    fail("this opgate was built without the chart library. Install libjs-dygraphs, and build it again.");
  return read_bytes(path);
}

/// Inert text that the scripts parse when they need it, so that a long history opens as fast as a short one.
std::string data_element(const DataBlock& block) {
  // In JSON a "<" can only be in a string, where this spelling cannot end the element.
  return fmt::format("<script type=\"application/json\" id=\"{}\">{}</script>\n", block.name,
                     replace_all(block.json, "<", "\\u003c"));
}

}  // namespace

std::string page_html(const Page& page) {
  std::string html = fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}{}</style>
)",
                                 xml_text(page.title), page_file("dygraph.css"), page_file("style.css"));
  html += page_file("body.html");
  for (const DataBlock& block : page_data(page)) html += data_element(block);
  for (const char* script : {"dygraph.min.js", "data.js", "elements.js", "chart.js", "case.js", "lately.js",
                             "table.js", "verdict.js", "main.js"})
    html += "<script>\n" + replace_all(page_file(script), "//# sourceMappingURL=", "// ") + "\n</script>\n";
  html += "</html>\n";
  return html;
}

std::string commit_url_of(std::string_view remote) {
  const bool web = remote.starts_with("https://") || remote.starts_with("http://");
  const std::string_view scheme = remote.starts_with("http://") ? "http://" : "https://";
  const std::size_t after_scheme = remote.find("://");
  const bool like_scp = after_scheme == std::string_view::npos;
  if (like_scp ? remote.find(':') >= remote.find('/') : !web && !remote.starts_with("ssh://")) return "";
  if (!like_scp) remote.remove_prefix(after_scheme + 3);
  remote.remove_prefix(remote.rfind('@') + 1);
  const std::size_t path = remote.find(like_scp ? ':' : '/');
  if (path == std::string_view::npos) return "";
  const std::string_view host =
      remote.substr(0, web ? path : std::min(path, remote.find(':')));  // not ssh's port
  std::string_view project = remote.substr(path + 1);
  if (project.ends_with('/')) project.remove_suffix(1);
  if (project.ends_with(".git")) project.remove_suffix(4);
  return fmt::format("{}{}/{}/commit/", scheme, host, project);
}

}  // namespace opgate::dashboard
