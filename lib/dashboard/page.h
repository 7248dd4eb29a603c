// The dashboard: one HTML file that holds its data, its scripts (page/) and the chart library.
#pragma once

#include "history/trend.h"

namespace opgate::dashboard {

struct Page {
  std::string title;
  std::string commit_url;  ///< a commit's address without its id; empty: no links
  history::Trend time;
  history::Trend error;
  std::optional<Verdict> verdict;
};

std::string page_html(const Page& page);

/// Where a forge shows the commits of this git remote, without any user or password; empty for a local one.
std::string commit_url_of(std::string_view remote);

}  // namespace opgate::dashboard
