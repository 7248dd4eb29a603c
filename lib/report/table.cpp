#include "report/table.h"

#include <algorithm>
#include <array>

#include "report/escape.h"
#include "support/error.h"

namespace opgate::report {

std::string paint(std::string_view text, Tone tone, bool colour) {
  constexpr std::array codes = {"", "32", "1;31", "33", "2", "1"};
  if (!colour || tone == Tone::normal || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

void Table::add(std::vector<Cell> row) {
  row.resize(columns_.size());
  rows_.push_back(std::move(row));
}

std::vector<std::size_t> Table::used_columns() const {
  std::vector<std::size_t> used;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const auto has_text = [i](const std::vector<Cell>& row) { return !row[i].text.empty(); };
    if (rows_.empty() || std::any_of(rows_.begin(), rows_.end(), has_text)) used.push_back(i);
  }
  return used;
}

std::string Table::text(bool colour) const {
  // One very long name pushes its own row aside, and not every row.
  constexpr std::size_t widest_column = 120;
  const std::vector<std::size_t> used = used_columns();
  std::vector<Cell> header;
  std::vector<std::size_t> widths;
  for (const Column& column : columns_) {
    header.emplace_back(column.title, Tone::strong);
    widths.push_back(display_width(column.title));
  }
  for (const std::vector<Cell>& row : rows_) {
    for (const std::size_t i : used) {
      const std::size_t width = display_width(row[i].text);
      if (width <= widest_column) widths[i] = std::max(widths[i], width);
    }
  }
  std::string out;
  const auto write = [&](const std::vector<Cell>& row) {
    for (const std::size_t i : used) {
      const std::string shown = plain(row[i].text);
      const std::string gap(widths[i] - std::min(widths[i], display_width(shown)), ' ');
      const std::string painted = paint(shown, row[i].tone, colour);
      out += (columns_[i].kind == Column::figure ? gap + painted : painted + gap) + "  ";
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  };
  write(header);
  for (const std::vector<Cell>& row : rows_) write(row);
  return out;
}

std::string Table::markdown() const {
  const std::vector<std::size_t> used = used_columns();
  std::string out = "|";
  std::string rule = "|";
  for (const std::size_t i : used) {
    out += " " + markdown_text(columns_[i].title) + " |";
    rule += columns_[i].kind == Column::figure ? " --: |" : " :-- |";
  }
  out += "\n" + rule + "\n";
  for (const std::vector<Cell>& row : rows_) {
    for (const std::size_t i : used) {
      out += "| " + (columns_[i].kind == Column::name ? markdown_code : markdown_text)(row[i].text) + " ";
    }
    out += "|\n";
  }
  return out;
}

std::string Table::csv() const {
  std::string out;
  const auto write = [&](std::size_t i, std::string_view field) {
    out += csv_field(field) + (i + 1 < columns_.size() ? ',' : '\n');
  };
  for (std::size_t i = 0; i < columns_.size(); ++i) write(i, columns_[i].title);
  for (const std::vector<Cell>& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) write(i, row[i].text);
  }
  return out;
}

std::string Table::render(std::string_view format, bool colour) const {
  if (format == "table") return text(colour);
  if (format == "markdown") return markdown();
  if (format == "csv") return csv();
  fail("a table cannot be printed as '{}': use table, markdown or csv.", format);
}

}  // namespace opgate::report
