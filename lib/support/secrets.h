// How a secret is recognised: by a variable's name, or by its form inside a value.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opgate {

/// Whether the name says that its value is a token, a key, a password or a secret address.
bool is_secret_name(std::string_view name);

/// The credentials in a text whose name gives no hint: the `user:password@` of a URL, the value of a field
/// such as `token=` or `Authorization:`, or a private key.
std::vector<std::string> credentials_in(std::string_view text);

}  // namespace opgate
