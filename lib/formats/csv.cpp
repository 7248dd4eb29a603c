#include "formats/csv.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace opgate::formats {
namespace {

/// A spreadsheet may pad its rows to all of its 16,384 columns.
constexpr std::size_t most_columns = 20'000;

/// Spreadsheets and web pages pad with no-break spaces too.
std::string_view trim_cell(std::string_view cell) {
  constexpr std::string_view no_break_space = "\u00a0";
  while (!cell.empty()) {
    if (cell.front() == ' ' || cell.front() == '\t') {
      cell.remove_prefix(1);
    } else if (cell.back() == ' ' || cell.back() == '\t') {
      cell.remove_suffix(1);
    } else if (cell.front() == no_break_space.front() && cell.starts_with(no_break_space)) {
      cell.remove_prefix(no_break_space.size());
    } else if (cell.back() == no_break_space.back() && cell.ends_with(no_break_space)) {
      cell.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return cell;
}

}  // namespace

CsvTable::CsvTable(std::string_view text, std::string name, char separator, std::size_t line)
    : rest_(text), name_(std::move(name)), separator_(separator), line_(line), next_line_(line) {}

std::optional<CsvTable> CsvTable::find(std::string_view text, const std::string& name,
                                       const std::function<bool(const Cells&)>& is_header) {
  constexpr std::size_t last_header_line = 100;
  constexpr std::size_t longest_header = 1 << 20;
  for (std::size_t line = 1; line <= last_header_line && !text.empty(); ++line) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    for (const char separator : {',', ';', '\t', '|'}) {
      CsvTable table(text.substr(0, std::min(end, longest_header)), name, separator, line);
      if (!table.split_row() || table.cells_.size() < 2 || !is_header(table.cells_)) continue;
      while (table.cells_.back().empty() && table.cells_.size() > 1) table.cells_.pop_back();
      table.header_.assign(table.cells_.begin(), table.cells_.end());
      table.cells_.clear();
      table.rest_ = text.substr(end);
      return table;
    }
    text.remove_prefix(end);
  }
  return std::nullopt;
}

std::optional<std::string_view> CsvTable::take_quoted_cell() {
  const std::size_t start = rest_.find('"') + 1;
  std::size_t end = rest_.find('"', start);
  while (end != std::string_view::npos && rest_.substr(end).starts_with("\"\""))
    end = rest_.find('"', end + 2);
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view cell = rest_.substr(start, end - start);
  next_line_ += static_cast<std::size_t>(std::count(cell.begin(), cell.end(), '\n'));
  if (cell.find('"') != std::string_view::npos)
    cell = unescaped_.emplace_back(replace_all(std::string(cell), "\"\"", "\""));
  rest_.remove_prefix(end + 1);
  return cell;
}

bool CsvTable::split_row() {
  cells_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  line_ = next_line_++;
  const auto cell_length = [&] {
    const char* end = rest_.data();
    for (const char* last = end + rest_.size(); end != last && *end != separator_ && *end != '\n';) ++end;
    return static_cast<std::size_t>(end - rest_.data());
  };
  for (bool more = true; more;) {
    std::size_t length = cell_length();
    std::string_view cell = trim_cell(rest_.substr(0, length));
    if (cell.starts_with('"')) {
      const std::optional<std::string_view> quoted = take_quoted_cell();
      length = cell_length();
      if (!quoted || !trim_cell(rest_.substr(0, length)).empty()) return false;
      cell = trim_cell(*quoted);
    }
    if (cells_.size() == most_columns)
      fail("{}: the row is over the limit of {} columns.", place(), most_columns);
    cells_.push_back(cell);
    line_ended_ = length < rest_.size();
    more = line_ended_ && rest_[length] == separator_;
    rest_.remove_prefix(std::min(length + 1, rest_.size()));
  }
  return true;
}

bool CsvTable::is_filler() const {
  const auto filled =
      std::count_if(cells_.begin(), cells_.end(), [](std::string_view cell) { return !cell.empty(); });
  const bool is_comment = cells_.front().starts_with('#') && (filled == 1 || cells_.size() != header_.size());
  return filled == 0 || is_comment ||
         (cells_.size() >= header_.size() && std::equal(header_.begin(), header_.end(), cells_.begin()));
}

bool CsvTable::next_row() {
  while (!rest_.empty()) {
    if (!split_row())
      fail("{}: a quote is not closed at the end of its cell. The file may be cut short.", place());
    if (is_filler()) continue;
    while (cells_.size() > header_.size() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() > header_.size()) {
      fail(
          "{}: the row has {} cells and the header {}. Put quotes round a cell that holds '{}', such as a "
          "case's name or a number with a decimal comma.",
          place(), cells_.size(), header_.size(), separator_);
    }
    const bool is_short = cells_.size() < header_.size();
    if (is_short && !line_ended_ && had_whole_row_ && !had_short_row_ && !is_summary_label(cells_.front())) {
      fail(
          "{}: the file is cut short, after {} of the row's {} cells. Check that the harness ran to its end.",
          place(), cells_.size(), header_.size());
    }
    (is_short ? had_short_row_ : had_whole_row_) = true;
    return true;
  }
  return false;
}

std::string CsvTable::place() const {
  return fmt::format("{}:{}", name_, line_);
}

bool is_summary_label(std::string_view name) {
  constexpr std::size_t longest = 12;
  if (name.size() > longest) return false;
  const std::string words = header_words(name);
  return words == "total" || words == "grand total" || words == "average";
}

std::string header_words(std::string_view header) {
  std::string words;
  for (const char c : replace_all(lowercase(header), "\u00a0", " ")) {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '/' ||
        static_cast<unsigned char>(c) >= 0x80) {
      words += c;
    } else if (!words.empty() && words.back() != ' ') {
      words += ' ';
    }
  }
  return std::string(trim(words));
}

}  // namespace opgate::formats
