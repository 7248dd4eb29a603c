#include "publish/signature.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <array>

#include "support/error.h"

namespace opgate::publish {
namespace {

unsigned char* as_bytes(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

}  // namespace

std::optional<std::string> signing_key(std::string_view secret) {
  constexpr std::string_view prefix = "whsec_";
  if (secret.starts_with(prefix)) secret.remove_prefix(prefix.size());
  while (secret.ends_with('=')) secret.remove_suffix(1);
  if (secret.size() % 4 == 1 || secret.empty() || secret.find_first_of("=-") != std::string_view::npos)
    return std::nullopt;
  std::string padded = std::string(secret) + std::string((4 - secret.size() % 4) % 4, '=');
  std::string key(padded.size(), '\0');
  if (EVP_DecodeBlock(as_bytes(key), as_bytes(padded), static_cast<int>(padded.size())) < 0)
    return std::nullopt;
  key.resize(secret.size() * 3 / 4);  // OpenSSL counts the padding as zeros
  return key;
}

std::string sign(std::string_view key, std::string_view id, std::int64_t timestamp, std::string_view body) {
  std::string message = fmt::format("{}.{}.{}", id, timestamp, body);
  std::array<unsigned char, EVP_MAX_MD_SIZE> mac{};
  unsigned size = 0;
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), as_bytes(message), message.size(),
           mac.data(), &size) == nullptr) {
    fail("OpenSSL could not sign the message.");
  }
  std::string encoded(2 * mac.size(), '\0');
  encoded.resize(EVP_EncodeBlock(as_bytes(encoded), mac.data(), static_cast<int>(size)));
  return "v1," + encoded;
}

}  // namespace opgate::publish
