// Results and verdicts as JSON files.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/verdict.h"
#include "support/files.h"

namespace opgate {

/// Raised only by a change that an older reader would misread. Every earlier version stays readable.
inline constexpr int schema_version = 1;

std::string result_text(const Result& result);
std::string verdict_text(const Verdict& verdict);

/// `name` is for errors. A newer schema version is refused.
Result parse_result(std::string_view text, std::string_view name);
Result result_from_json(const nlohmann::ordered_json& json, std::string_view name);
Verdict parse_verdict(std::string_view text, std::string_view name);

Result load_result(const fs::path& path);
Verdict load_verdict(const fs::path& path);

/// Writes a JSON document atomically, unless the file holds one of a newer schema version.
void save_document(const fs::path& path, std::string_view text);
/// The refusal of save_document alone, for use before a long run.
void refuse_to_replace_newer(const fs::path& path);
/// For the readers of other versioned documents.
void check_schema_version(const nlohmann::ordered_json& json, std::string_view name, std::string_view kind);

}  // namespace opgate
