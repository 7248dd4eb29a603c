// The names that stand for plain numbers, so that `atol=LOOSE` has a value.
#pragma once

#include <map>

#include "audit/source_tokens.h"

namespace opgate::audit {

/// A statement sees the file's constants wherever they stand, and those above it in its own function.
class Constants {
 public:
  explicit Constants(const std::vector<Statement>& statements);

  /// Call these two for each statement in turn: before it is read, and after.
  void enter(const std::string& scope);
  void note(Tokens statement);

  [[nodiscard]] std::optional<double> find(std::string_view name) const;

 private:
  using Values = std::map<std::string_view, std::optional<double>>;
  Values of_file_;
  Values of_scope_;
  std::string scope_;
};

}  // namespace opgate::audit
