// Encodings, dates, numbers, and the escaping of a stranger's text.
#include "support/text.h"

#include <cmath>

#include "formats/decimal.h"
#include "formats/time_unit.h"
#include "support/encoding.h"
#include "target.h"
#include "text/escape.h"
#include "text/parse_moment.h"

namespace opgate::fuzz {
namespace {

void fuzz_encoding(const std::string& bytes) {
  const std::string text = decode_text(bytes, "input");
  require(text.find('\r') == std::string::npos, "every line ends in a newline alone");
  const std::string again = without_refusal([&] { return decode_text("x" + text, "input"); });
  require(again == "x" + text, "decoded text is UTF-8");
}

void fuzz_date(const std::string& text) {
  for (const DayOrder order : {DayOrder::unknown, DayOrder::day_first, DayOrder::month_first}) {
    const std::optional<Moment> moment = parse_moment(text, order);
    if (moment) require(parse_moment(format_moment(*moment)) == moment, "a date is read back as written");
  }
  require_moment(text, "input", day_order_of(text));
}

void fuzz_number(const std::string& text) {
  const std::optional<double> with_point = formats::parse_decimal(text, '.');
  const std::optional<double> with_comma = formats::parse_decimal(text, ',');
  for (const std::optional<double> value : {with_point, with_comma, parse_share(text)})
    require(std::isfinite(value.value_or(0)), "a number is finite");
  if (with_point && with_comma && with_point != with_comma)
    require(formats::reads_two_ways(text), "a number with two readings is known to have them");
  if (const auto unit = formats::time_unit(text)) require(unit->to_ns(1) > 0, "a unit has a size");
}

void fuzz_escape(const std::string& text) {
  constexpr std::size_t most = 16;
  const std::string line = plain(text);
  require(line.find_first_of("\n\r\x1b") == std::string::npos, "plain text is one line without commands");
  require(clip(line, most).size() <= most, "clipped text fits");
  require(display_width(line) <= line.size(), "no character is wider than its bytes");
  require(xml_text(text).find_first_of("<>\"") == std::string::npos, "XML text holds no markup");
  require(markdown_text(text).find('\n') == std::string::npos, "Markdown prose is one line");
  require(markdown_code(text).find('\n') == std::string::npos, "inline code is one line");
  require(!csv_field(text).starts_with('='), "a CSV's cell is no formula");
}

const Target encoding_target("encoding", fuzz_encoding);
const Target date_target("date", fuzz_date);
const Target number_target("number", fuzz_number);
const Target escape_target("escape", fuzz_escape);

}  // namespace
}  // namespace opgate::fuzz
