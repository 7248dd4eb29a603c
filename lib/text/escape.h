// Case names, kernel names, reasons and error texts come from the code under test, which is a stranger's.
// Every format takes them through one of these functions, so that they stay text.
#pragma once

#include <string>
#include <string_view>

namespace opgate {

/// Valid UTF-8 without secrets, control characters, reordering marks or commands to a CI's log reader.
/// Newlines stay. The functions below all start from this one.
std::string plain_lines(std::string_view text);
/// The same on one line.
std::string plain(std::string_view text);

/// At most `most` bytes, cut between characters, with an ellipsis where something is left out.
std::string clip(std::string_view text, std::size_t most);
/// The columns that the text takes in a terminal: two for a wide character, and none for a combining mark.
std::size_t display_width(std::string_view text);

/// Prose on one line. Forges find mentions, references and links after they have undone backslash escapes,
/// but never in code: so every word that is not plainly harmless is set as code.
std::string markdown_text(std::string_view text);
/// Inline code that is safe in a table too; empty for empty text.
std::string markdown_code(std::string_view text);
std::string markdown_block(std::string_view text, std::string_view language);

/// For content and quoted attributes, in HTML too.
std::string xml_text(std::string_view text);
/// Quoted where needed. What a spreadsheet would take for a formula gets a leading apostrophe.
std::string csv_field(std::string_view text);

}  // namespace opgate
