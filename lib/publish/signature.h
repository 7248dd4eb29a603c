// Standard Webhooks signatures.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace opgate::publish {

/// The key in "whsec_BASE64"; the prefix may be missing. Nothing where the rest is not base64.
std::optional<std::string> signing_key(std::string_view secret);
/// The value of the webhook-signature header.
std::string sign(std::string_view key, std::string_view id, std::int64_t timestamp, std::string_view body);

}  // namespace opgate::publish
