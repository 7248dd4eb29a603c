// The numbers in an expression, as far as they can be read without running it.
#pragma once

#include "audit/source_tokens.h"

namespace opgate::audit {

/// `5 * eps` is 5 of the unit "eps". Amounts compare only where their units are equal.
struct Amount {
  double value = 1;
  std::string unit;
  int line = 0;
};

class Constants;

/// From `start` up to the comma or bracket that ends the expression there.
Tokens expression_at(Tokens tokens, std::size_t start);
/// The parts between the commas. One pair of brackets round the whole is looked through.
std::vector<Tokens> items_in(Tokens tokens);
/// The arguments of the call whose bracket opens at `open`.
std::vector<Tokens> arguments_at(Tokens tokens, std::size_t open);

/// A product, quotient or power of numbers and names.
std::optional<Amount> evaluate(Tokens expression, const Constants& constants);
/// Like evaluate; but of a conditional, a table or a call it gives each number.
/// In a table the unit is its key.
std::vector<Amount> amounts_in(Tokens expression, const Constants& constants);

}  // namespace opgate::audit
