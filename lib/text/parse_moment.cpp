#include "support/parse_moment.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace opgate {
namespace {

constexpr std::string_view date_digits = "0123456789";
constexpr std::string_view date_letters = "abcdefghijklmnopqrstuvwxyz";

/// Takes the leading characters that are among `allowed` off the text.
std::string_view take_run(std::string_view& text, std::string_view allowed) {
  const std::string_view run = text.substr(0, text.find_first_not_of(allowed));
  text.remove_prefix(run.size());
  return run;
}

/// Up to four digits; -1 for anything else.
int small_number(std::string_view digits) {
  return digits.size() > 4 ? -1 : static_cast<int>(parse_integer(digits).value_or(-1));
}

/// From 1; 0 where the word is not three or more letters of one of the names.
template <std::size_t N>
int position_of_name(std::string_view word, const std::array<std::string_view, N>& names) {
  const auto found =
      std::find_if(names.begin(), names.end(), [&](auto name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

/// The pieces of a written date, before their order is known.
struct DatePieces {
  std::vector<std::string_view> numbers;
  int named_month = 0;
  bool dotted = false;  ///< 1.3.2026 is day first wherever it is written
  std::optional<std::chrono::seconds> time;
  std::chrono::minutes offset{0};
};

/// Reads ":MM[:SS[.fraction]] [am|pm]" after the hour.
bool read_time_of_day(int hour, std::string_view& text, DatePieces& pieces) {
  std::array<int, 2> rest{0, 0};
  for (int& part : rest) {
    if (!text.starts_with(':')) break;
    text.remove_prefix(1);
    part = small_number(take_run(text, date_digits));
  }
  if (text.size() > 1 && (text[0] == '.' || text[0] == ',') &&
      date_digits.find(text[1]) != std::string_view::npos) {
    text.remove_prefix(1);
    take_run(text, date_digits);
  }
  take_run(text, " ");
  if (text.starts_with("am") || text.starts_with("pm")) {
    if (hour < 1 || hour > 12) return false;
    hour = hour % 12 + (text[0] == 'p' ? 12 : 0);
    text.remove_prefix(2);
  }
  pieces.time = std::chrono::seconds(hour * 3600 + rest[0] * 60 + rest[1]);
  return hour >= 0 && hour < 24 && rest[0] >= 0 && rest[0] < 60 && rest[1] >= 0 && rest[1] <= 60;
}

/// Reads "+01", "+0100" or "+01:00".
bool read_utc_offset(std::string_view& text, DatePieces& pieces) {
  const int sign = text[0] == '-' ? -1 : 1;
  text.remove_prefix(1);
  const std::string digits = replace_all(std::string(take_run(text, "0123456789:")), ":", "");
  const int number = small_number(digits) * (digits.size() <= 2 ? 100 : 1);
  pieces.offset = std::chrono::minutes(sign * (number / 100 * 60 + number % 100));
  return number >= 0 && number <= 1400 && number % 100 < 60;
}

bool read_date_word(std::string_view word, DatePieces& pieces) {
  constexpr auto months =
      std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                       "august", "september", "october", "november", "december"});
  constexpr auto weekdays = std::to_array<std::string_view>(
      {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
  constexpr auto fillers =
      std::to_array<std::string_view>({"t", "z", "utc", "gmt", "at", "of", "st", "nd", "rd", "th"});
  if (const int month = position_of_name(word, months)) return std::exchange(pieces.named_month, month) == 0;
  return position_of_name(word, weekdays) != 0 ||
         std::find(fillers.begin(), fillers.end(), word) != fillers.end();
}

bool read_date_number(std::string_view& text, DatePieces& pieces) {
  const std::string_view digits = take_run(text, date_digits);
  if (text.starts_with(':')) return !pieces.time && read_time_of_day(small_number(digits), text, pieces);
  if (digits.size() == 8 && pieces.numbers.empty()) {
    pieces.numbers = {digits.substr(0, 4), digits.substr(4, 2), digits.substr(6)};
  } else if (digits.size() == 6 && pieces.numbers.size() == 3 && !pieces.time) {
    const std::string rest = fmt::format(":{}:{}", digits.substr(2, 2), digits.substr(4));
    std::string_view unread = rest;
    return read_time_of_day(small_number(digits.substr(0, 2)), unread, pieces);
  } else {
    pieces.dotted = pieces.dotted || (pieces.numbers.empty() && text.starts_with('.'));
    pieces.numbers.push_back(digits);
  }
  return true;
}

/// `text` is in lower case, and must outlive the pieces.
std::optional<DatePieces> date_pieces(std::string_view text) {
  DatePieces pieces;
  for (bool good = true; good;) {
    take_run(text, pieces.time ? " ,./_()" : " ,./_()-");
    if (text.empty()) return pieces;
    if (date_digits.find(text[0]) != std::string_view::npos) {
      good = read_date_number(text, pieces);
    } else if (text[0] == '+' || text[0] == '-') {
      good = pieces.time && read_utc_offset(text, pieces);
    } else {
      good = read_date_word(take_run(text, date_letters), pieces);
    }
  }
  return std::nullopt;
}

std::optional<std::chrono::sys_days> calendar_day(std::string_view year, int month, std::string_view day) {
  constexpr int first_year = 69;  // of the two-digit years that mean 19xx, as in POSIX
  int full_year = small_number(year);
  if (year.size() == 2) full_year += full_year < first_year ? 2000 : 1900;
  const int day_number = small_number(day);
  if (full_year < 1900 || month < 1 || month > 12 || day_number < 1 || day_number > 31) return std::nullopt;
  const auto date = std::chrono::year(full_year) / month / day_number;
  return date.ok() ? std::optional(std::chrono::sys_days(date)) : std::nullopt;
}

std::optional<std::chrono::sys_days> day_of(const DatePieces& pieces, DayOrder order) {
  const std::vector<std::string_view>& n = pieces.numbers;
  if (n.size() != (pieces.named_month != 0 ? 2U : 3U)) return std::nullopt;
  const bool year_first = n[0].size() == 4;
  if (pieces.named_month != 0)
    return calendar_day(n[year_first ? 0 : 1], pieces.named_month, n[year_first ? 1 : 0]);
  if (year_first) return calendar_day(n[0], small_number(n[1]), n[2]);
  const auto day_first = calendar_day(n[2], small_number(n[1]), n[0]);
  const auto month_first = calendar_day(n[2], small_number(n[0]), n[1]);
  if (pieces.dotted || order == DayOrder::day_first) return day_first;
  if (order == DayOrder::month_first || !day_first) return month_first;
  return !month_first || month_first == day_first ? day_first : std::nullopt;
}

std::optional<Moment> moment_from_epoch(std::string_view text) {
  if (text.starts_with('@')) text.remove_prefix(1);
  const std::size_t digits = std::min(text.find('.'), text.size());
  const std::optional<double> number = parse_number(text);
  const bool in_seconds = digits == 9 || digits == 10;
  if (!number || text.find_first_not_of("0123456789.") != std::string_view::npos) return std::nullopt;
  if (!in_seconds && digits != 12 && digits != 13) return std::nullopt;
  return Moment(std::chrono::seconds(static_cast<std::int64_t>(in_seconds ? *number : *number / 1000)));
}

}  // namespace

std::optional<Moment> parse_moment(std::string_view text, DayOrder order) {
  const std::string lower = lowercase(trim(text));
  if (const std::optional<Moment> moment = moment_from_epoch(lower)) return moment;
  const std::optional<DatePieces> pieces = date_pieces(lower);
  const auto day = pieces ? day_of(*pieces, order) : std::nullopt;
  if (!day) return std::nullopt;
  return *day + pieces->time.value_or(std::chrono::seconds(0)) - pieces->offset;
}

Moment require_moment(std::string_view text, std::string_view where, DayOrder order) {
  if (const std::optional<Moment> moment = parse_moment(text, order)) return *moment;
  if (parse_moment(text, DayOrder::day_first) || parse_moment(text, DayOrder::month_first)) {
    fail("{}: the date '{}' is ambiguous: the day or the month may come first. Write it as YYYY-MM-DD.",
         where, text);
  }
  fail("{}: '{}' is not a date. Write it as 2026-03-01 or 2026-03-01T12:00:00Z.", where, text);
}

DayOrder day_order_of(std::string_view text) {
  const bool day_first = parse_moment(text, DayOrder::day_first).has_value();
  const bool month_first = parse_moment(text, DayOrder::month_first).has_value();
  if (day_first == month_first) return DayOrder::unknown;
  return day_first ? DayOrder::day_first : DayOrder::month_first;
}

}  // namespace opgate
