#include "model/catalog.h"

namespace opgate {

const OperatorInfo* Catalog::find_operator(std::string_view name) const {
  for (const OperatorInfo& info : operators) {
    if (info.name == name) return &info;
  }
  return nullptr;
}

const ImplementationInfo* Catalog::find_implementation(std::string_view op, std::string_view name,
                                                       DeviceKind device) const {
  for (const ImplementationInfo& info : implementations) {
    if (info.op == op && info.name == name && info.device == device) return &info;
  }
  return nullptr;
}

}  // namespace opgate
