#include "support/digest.h"

#include <openssl/evp.h>
#include <sys/random.h>

#include <array>
#include <fstream>
#include <memory>

#include "support/error.h"

namespace opgate {
namespace {

class Sha256 {
 public:
  Sha256() { require(context_ ? EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) : 0); }
  void add(std::string_view bytes) { require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size())); }
  std::string finish() {
    std::array<unsigned char, 32> digest{};
    require(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  static void require(int status) {
    if (status != 1) fail("OpenSSL cannot compute SHA-256. Check its configuration.");
  }
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::string sha256(std::string_view bytes) {
  Sha256 digest;
  digest.add(bytes);
  return digest.finish();
}

std::string sha256_of_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  Sha256 digest;
  std::array<char, 1 << 16> chunk{};
  while (file.read(chunk.data(), chunk.size()).gcount() > 0) {
    digest.add({chunk.data(), static_cast<std::size_t>(file.gcount())});
  }
  if (!file.eof()) fail_errno("cannot read " + display_path(path));
  return digest.finish();
}

std::string random_id() {
  std::array<unsigned char, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) fail_errno("cannot get random bytes");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace opgate
