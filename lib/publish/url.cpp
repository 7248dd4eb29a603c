#include "publish/url.h"

#include <curl/curl.h>

#include <memory>

#include "support/error.h"
#include "support/text.h"

namespace opgate::publish {
namespace {

std::string url_part(CURLU* url, CURLUPart which) {
  char* raw = nullptr;
  curl_url_get(url, which, &raw, 0);
  const std::unique_ptr<char, decltype(&curl_free)> text(raw, curl_free);
  return text ? text.get() : "";
}

}  // namespace

std::optional<Url> Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (!url || curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const std::string scheme = url_part(url.get(), CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  const std::string port = url_part(url.get(), CURLUPART_PORT);
  return Url{
      scheme + "://" + lowercase(url_part(url.get(), CURLUPART_HOST)) + (port.empty() ? "" : ":" + port),
      url_part(url.get(), CURLUPART_PATH), url_part(url.get(), CURLUPART_QUERY),
      !url_part(url.get(), CURLUPART_USER).empty() || !url_part(url.get(), CURLUPART_PASSWORD).empty()};
}

Url Url::require(const std::string& text, std::string_view source) {
  const std::optional<Url> url = parse(text);
  if (!url) fail("{} must be an address that starts with https:// or http://.", source);
  return *url;
}

std::string percent_encode(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const bool alphanumeric = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (alphanumeric || c == '-' || c == '.' || c == '_' || c == '~' ||
        kept.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::optional<std::string> next_page(const std::string& current, std::string_view link_header) {
  for (const std::string& link : split(link_header, '<')) {
    const std::size_t end = link.find('>');
    if (end == std::string::npos) continue;
    if (replace_all(lowercase(link.substr(end)), "\"", "").find("rel=next") == std::string::npos) continue;
    const Url here = Url::require(current, "the address of a page");
    const std::string target = link.substr(0, end);
    if (const auto there = Url::parse(target); there && there->origin == here.origin) {
      return here.origin + there->path + "?" + there->query;
    }
    // A forge behind a proxy links to its public name. The query says which page, and that is all we need.
    const std::size_t query = target.find('?');
    return here.origin + here.path + (query == std::string::npos ? "" : target.substr(query));
  }
  return std::nullopt;
}

}  // namespace opgate::publish
