// What the page's scripts read. page/data.js is the other half of this format.
#pragma once

#include "dashboard/page.h"

namespace opgate::dashboard {

struct DataBlock {
  std::string name;
  std::string json;
};

/// "summary", then the points of each series ("time-0", "error-0", ...), then each verdict case's samples.
std::vector<DataBlock> page_data(const Page& page);

}  // namespace opgate::dashboard
