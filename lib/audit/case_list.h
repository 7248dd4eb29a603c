// A suite's cases for both kinds of device, by id.
#pragma once

#include <array>

#include "baseline/snapshot.h"

namespace opgate::audit {

using baseline::Record;
using baseline::Snapshot;

class CaseList {
 public:
  CaseList(const suite::Suite& suite, const Catalog& catalog) {
    for (const DeviceKind device : device_kinds) {
      OnDevice& list = lists_[static_cast<std::size_t>(device)];
      list.cases = suite::expand_leniently(suite, catalog, device);
      for (const Case& c : list.cases) list.by_id.emplace(c.id, &c);
    }
  }
  CaseList(const CaseList&) = delete;
  CaseList& operator=(const CaseList&) = delete;

  [[nodiscard]] const std::vector<Case>& on(DeviceKind device) const {
    return lists_[static_cast<std::size_t>(device)].cases;
  }
  [[nodiscard]] const Case* find(std::string_view id, DeviceKind device) const {
    const auto& by_id = lists_[static_cast<std::size_t>(device)].by_id;
    const auto found = by_id.find(id);
    return found == by_id.end() ? nullptr : found->second;
  }

 private:
  struct OnDevice {
    std::vector<Case> cases;
    std::map<std::string_view, const Case*> by_id;
  };
  std::array<OnDevice, device_kinds.size()> lists_;
};

}  // namespace opgate::audit
