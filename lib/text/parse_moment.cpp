#include "text/parse_moment.h"

#include <algorithm>
#include <ctime>

#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate {
namespace {

constexpr const char* decimal_digits = "0123456789";

/// Reads the first of strptime's formats that fits the start of `text`, and removes what it read.
bool take_prefix(std::string& text, std::initializer_list<const char*> formats, std::tm& fields) {
  for (const char* format : formats) {
    std::tm read = fields;
    if (const char* rest = strptime(text.c_str(), format, &read)) {
      fields = read;
      text = rest;
      return true;
    }
  }
  return false;
}

/// Removes the time of day and its offset from the text, and gives them as the time since midnight in UTC.
/// A time that cannot be read stays in the text, which is then no day.
std::chrono::seconds take_time_of_day(std::string& text) {
  constexpr std::size_t compact_day = 8;  // as in 20260301T120000
  const std::size_t colon = text.find(':');
  const bool compact = colon == std::string::npos && text.find_first_not_of(decimal_digits) == compact_day;
  if (colon == std::string::npos && !compact) return {};
  const std::size_t start = compact ? compact_day + 1 : text.find_last_not_of(decimal_digits, colon - 1) + 1;
  std::string rest = text.substr(start);
  // strptime has no format for a fraction of a second.
  if (const std::size_t mark = rest.find_first_not_of("0123456789:");
      rest.find_first_of(".,") == mark && mark < rest.size())
    rest.erase(mark, rest.find_first_not_of(decimal_digits, mark + 1) - mark);
  std::tm time{};
  if (compact ? !take_prefix(rest, {"%H%M%S"}, time)
              : !take_prefix(rest, {"%r", "%I:%M %p", "%T", "%R"}, time))
    return {};
  // git's log puts the year between the time and its offset.
  const std::size_t sign = std::min(rest.find_first_of("+-"), rest.size());
  std::string offset = rest.substr(sign);
  take_prefix(offset, {"%z"}, time);
  text = text.substr(0, start) + " " + rest.substr(0, sign) + " " + offset;
  return std::chrono::seconds(time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec - time.tm_gmtoff);
}

/// The day's numbers and month with one slash between them: "wed, march 25th, 2026" gives "march/25/2026".
std::string with_slashes(const std::string& text) {
  constexpr std::string_view fillers[] = {"", "t", "z", "at", "of", "st", "nd", "rd", "th"};
  std::string parted;
  for (const char c : text) {
    if (!parted.empty() && (parted.back() >= 'a') != (c >= 'a')) parted += '/';
    parted += contains(std::string_view(" ,.-_()"), c) ? '/' : c;
  }
  std::vector<std::string> words = split(replace_all(parted, "sept/", "sep/"), '/');
  std::erase_if(words, [&](std::string word) {
    std::tm weekday{};
    return contains(fillers, word) || take_prefix(word, {"%a"}, weekday);
  });
  return join(words, "/");
}

/// The day that the whole text spells in one of strptime's formats.
std::optional<std::chrono::sys_days> read_day(const std::string& text,
                                              std::initializer_list<std::string_view> formats) {
  for (const std::string_view format : formats) {
    std::string rest = text;
    std::tm day{};
    if (!take_prefix(rest, {format.data()}, day) || !rest.empty()) continue;
    // strptime takes "3" for a year, which would make a date of the version 1.2.3.
    if (day.tm_year < 0 || (format.ends_with("%y") && text[text.size() - 2] == '/')) continue;
    const auto date = std::chrono::year(1900 + day.tm_year) / (day.tm_mon + 1) / day.tm_mday;
    if (date.ok()) return date;
  }
  return std::nullopt;
}

std::optional<std::chrono::sys_days> day_of(const std::string& written, DayOrder order) {
  const std::string text = with_slashes(written);
  if (text.size() == 8 && !contains(text, '/')) return read_day(text, {"%Y%m%d"});
  if (const auto day =
          read_day(text, {"%Y/%m/%d", "%Y/%b/%d", "%d/%b/%Y", "%d/%b/%y", "%b/%d/%Y", "%b/%d/%y"}))
    return day;
  const auto day_first = read_day(text, {"%d/%m/%Y", "%d/%m/%y"});
  const auto month_first = read_day(text, {"%m/%d/%Y", "%m/%d/%y"});
  // Wherever dates are written as 1.3.2026, the day comes first.
  const bool dotted = std::ranges::count(written, '.') >= 2;
  if (dotted || order == DayOrder::day_first) return day_first;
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
  std::string lower = replace_all(replace_all(lowercase(trim(text)), "utc", ""), "gmt", "");
  if (const std::optional<Moment> moment = moment_from_epoch(lower)) return moment;
  const std::chrono::seconds time = take_time_of_day(lower);
  const std::optional<std::chrono::sys_days> day = day_of(lower, order);
  return day ? std::optional(*day + time) : std::nullopt;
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
