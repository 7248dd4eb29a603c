// What a forge answers. Only text is parsed: nothing here opens a connection.
#include "publish/stamp.h"
#include "publish/url.h"
#include "target.h"

namespace opgate::fuzz {
namespace {

void fuzz_forge(const std::string& text) {
  if (const auto next = publish::next_page("http://127.0.0.1:8000/comments?page=1", text)) {
    const std::optional<publish::Url> url = publish::Url::parse(*next);
    require(!url || url->origin == "http://127.0.0.1:8000", "the next page is on the same host");
  }
  if (const auto stamp = publish::Stamp::of_comment(text))
    require(text.find(stamp->line()) != std::string::npos, "a stamp is in its comment");
}

const Target forge_target("forge", fuzz_forge);

}  // namespace
}  // namespace opgate::fuzz
