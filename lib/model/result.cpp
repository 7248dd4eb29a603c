#include "model/result.h"

#include "support/text.h"

namespace opgate {

std::string device_slug(const Device& device) {
  std::string slug;
  for (const char c : replace_all(replace_all(lowercase(device.model), "(r)", ""), "(tm)", "")) {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      slug += c;
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
  if (slug.ends_with('-')) slug.pop_back();
  return slug.empty() ? std::string(name_of(device.kind)) : slug;
}

std::map<std::string_view, const CaseResult*> index_by_id(const Result& result) {
  std::map<std::string_view, const CaseResult*> index;
  for (const CaseResult& measured : result.cases) index.emplace(measured.id, &measured);
  return index;
}

}  // namespace opgate
