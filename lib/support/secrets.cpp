#include "support/secrets.h"

#include <algorithm>

#include "support/text.h"

namespace opgate {
namespace {

using WordList = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, WordList list) {
  return std::ranges::find(list, word) != list.end();
}

/// In lower case. Anything but a letter separates words, and so does a capital that starts one.
std::vector<std::string> words_of_name(std::string_view name) {
  const auto is_upper = [&](std::size_t i) { return name[i] >= 'A' && name[i] <= 'Z'; };
  const auto is_lower = [&](std::size_t i) { return i < name.size() && name[i] >= 'a' && name[i] <= 'z'; };
  std::string spaced;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && is_upper(i) && (is_lower(i - 1) || is_lower(i + 1))) spaced += ' ';
    spaced += is_upper(i) || is_lower(i) ? name[i] : ' ';
  }
  std::vector<std::string> words = split(lowercase(spaced), ' ');
  std::erase(words, "");
  return words;
}

/// These mean a secret wherever they stand, also when they are glued to other words or split in two.
bool has_unmistakable_part(const std::string& letters) {
  const WordList parts{"secret",     "password",   "passwd",        "passphrase",       "passcode",
                       "credential", "webhook",    "authorization", "apikey",           "accesskey",
                       "privatekey", "privkey",    "sshkey",        "signingkey",       "deploykey",
                       "accountkey", "licensekey", "encryptionkey", "apitoken",         "accesstoken",
                       "authtoken",  "authconfig", "authheader",    "hookurl",          "connectionstring",
                       "connstr",    "keystore",   "kubeconfig",    "dockerconfigjson", "serviceaccountjson",
                       "slackhook",  "bwsession",  "opsession"};
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return letters.find(part) != std::string::npos; });
}

/// "Token" and "key" are words of machine learning too, so their neighbours decide.
bool is_secret_word(const std::string& before, const std::string& word, const std::string& after) {
  const bool ends_name =
      after.empty() || is_among(after, {"b", "base", "data", "value", "prod", "dev", "ci"});
  if (word.ends_with("token")) {
    return !is_among(before, {"per", "max", "min", "num", "eos", "bos", "pad", "unk"}) &&
           !is_among(after, {"count", "len", "length", "limit", "size", "budget", "dim"});
  }
  if (word.ends_with("key")) {
    if (is_among(word, {"monkey", "hotkey", "turnkey", "pubkey"})) return false;
    if (is_among(before,
                 {"cache", "config", "sort", "primary", "partition", "public", "query", "num", "per"}))
      return false;
    return !is_among(after, {"dim", "size", "len", "length", "count", "value", "heads", "cache", "block",
                             "layout", "dtype", "type", "map", "bindings", "timeout"});
  }
  if (word.ends_with("pwd")) return !before.empty() || !after.empty() || !is_among(word, {"pwd", "oldpwd"});
  if (word.ends_with("pass")) {
    return ends_name && !is_among(word, {"bypass", "compass", "askpass", "multipass"}) &&
           !is_among(before, {"forward", "backward", "fwd", "bwd", "single", "one", "two", "multi", "first",
                              "second", "compiler", "llvm", "opt", "must", "per"});
  }
  return is_among(word, {"jwt", "pat", "creds", "bearer", "psk", "dsn", "sas", "pem", "pfx", "otp"}) ||
         (before == "id" && is_among(word, {"rsa", "dsa", "ecdsa", "ed"})) ||
         (word == "tokens" && is_among(before, {"gh", "github", "gitlab", "hf", "api", "auth"})) ||
         (ends_name && (word.ends_with("auth") || is_among(word, {"pw", "psw", "cookie"})));
}

void add_url_credentials(std::string_view text, std::vector<std::string>& found) {
  for (std::size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at + 1)) {
    const std::string_view rest = text.substr(at + 3);
    const std::string_view authority = rest.substr(0, rest.find_first_of("/ \n"));
    const std::size_t end = authority.rfind('@');
    if (end == std::string::npos) continue;
    // Over SSH a user alone is an account, such as `git`. Over HTTP it is how many services take a token.
    const bool is_http = text.substr(0, at).ends_with("http") || text.substr(0, at).ends_with("https");
    if (is_http || authority.find(':') < end) found.emplace_back(authority.substr(0, end + 1));
  }
}

/// In JSON, as in Docker's configuration and a cloud's key file.
void add_quoted_credentials(std::string_view text, std::vector<std::string>& found) {
  const std::vector<std::string> parts = split(text, '"');
  for (std::size_t i = 1; i + 2 < parts.size(); ++i) {
    if (trim(parts[i + 1]) == ":" && parts[i + 2].size() >= 6 && is_secret_name(parts[i]))
      found.push_back(parts[i + 2]);
  }
}

void add_field_credentials(std::string_view text, std::vector<std::string>& found) {
  const std::string lower = lowercase(text);
  for (const std::string_view field :
       {"password=", "passwd=", ";pwd=", "token=", "secret=", "apikey=", "api_key=", "api-key=",
        "accountkey=", "accesskey=", "&sig=", "?sig=", "signature=", "authorization:", "authorization=",
        "-password ", "-token ", "-secret ", "-api-key "}) {
    for (std::size_t at = lower.find(field); at != std::string::npos; at = lower.find(field, at + 1)) {
      const std::string_view rest = text.substr(at + field.size());
      const std::string_view value =
          trim(rest.substr(0, rest.find_first_of(field.starts_with("auth") ? "'\"\n" : "&;, \n")));
      constexpr std::size_t shortest = 6;
      if (value.size() >= shortest) found.emplace_back(value);
    }
  }
}

}  // namespace

bool is_secret_name(std::string_view name) {
  if (name == "CI_REPOSITORY_URL") return true;  // GitLab puts the job's token into it
  const std::vector<std::string> words = words_of_name(name);
  if (has_unmistakable_part(join(words, ""))) return true;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (is_secret_word(i > 0 ? words[i - 1] : "", words[i], i + 1 < words.size() ? words[i + 1] : ""))
      return true;
  }
  return false;
}

std::vector<std::string> credentials_in(std::string_view text) {
  if (text.find("PRIVATE KEY-----") != std::string::npos) return {std::string(text)};
  std::vector<std::string> found;
  add_url_credentials(text, found);
  add_field_credentials(text, found);
  add_quoted_credentials(text, found);
  return found;
}

}  // namespace opgate
