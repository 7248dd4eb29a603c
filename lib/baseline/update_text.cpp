// What `baseline update` is about to change.
#include "baseline/update.h"
#include "model/documents.h"
#include "support/json_fields.h"
#include "text/table.h"
#include "text/units.h"

namespace opgate::baseline {
namespace {

/// A case's figures before or after the update.
struct Figures {
  std::optional<double> time_ns;
  std::optional<double> rel_l2;
  std::optional<std::int64_t> peak_memory;
  std::string kernel;

  explicit Figures(const CaseResult* measured) {
    if (measured == nullptr) return;
    if (measured->time_ns) time_ns = measured->time_ns->value;
    if (const OutputError* worst = measured->worst_error()) rel_l2 = worst->rel_l2.value;
    peak_memory = measured->peak_memory;
    kernel = measured->main_kernel();
  }

  [[nodiscard]] Json json() const {
    json_fields::Writer f;
    f("time_ns", time_ns);
    f("rel_l2", rel_l2);
    f("peak_memory", peak_memory);
    f("kernel", kernel);
    return std::move(f.object);
  }
};

Tone tone_of_effect(std::string_view effect) {
  if (effect == "worse" || effect == "removed") return Tone::bad;
  return effect == "same" ? Tone::faint : Tone::good;
}

std::string other_changes(const Figures& before, const Figures& after) {
  std::string words;
  if (before.peak_memory && after.peak_memory && before.peak_memory != after.peak_memory) {
    words = fmt::format("peak memory {} to {}", format_bytes(static_cast<double>(*before.peak_memory)),
                        format_bytes(static_cast<double>(*after.peak_memory)));
  }
  if (!before.kernel.empty() && !after.kernel.empty() && before.kernel != after.kernel)
    words += fmt::format("{}kernel now {}", words.empty() ? "" : "; ", after.kernel);
  return words;
}

std::string json_text(const std::vector<CaseUpdate>& updates, const std::string& file) {
  Json cases = Json::array();
  for (const CaseUpdate& update : updates) {
    Json row{{"id", update.id}, {"effect", update.effect()}};
    if (update.before != nullptr) row["before"] = Figures(update.before).json();
    if (update.after != nullptr) row["after"] = Figures(update.after).json();
    cases.push_back(std::move(row));
  }
  return pretty_json({{"schema_version", schema_version},
                      {"kind", "baseline-update"},
                      {"file", file},
                      {"cases", std::move(cases)}});
}

}  // namespace

std::string render(const std::vector<CaseUpdate>& updates, const std::string& file, OutputFormat format,
                   bool colour) {
  if (format == OutputFormat::json) return json_text(updates, file);
  const bool csv = format == OutputFormat::csv;
  Table table({{"case", Column::name},
               {"effect"},
               {csv ? "time_ns_before" : "time before", Column::figure},
               {csv ? "time_ns" : "time", Column::figure},
               {csv ? "ratio" : "change", Column::figure},
               {csv ? "rel_l2_before" : "error before", Column::figure},
               {csv ? "rel_l2" : "error", Column::figure},
               {"also"}});
  for (const CaseUpdate& update : updates) {
    const Figures before(update.before);
    const Figures after(update.after);
    const auto ratio =
        before.time_ns > 0 && after.time_ns ? std::optional(*after.time_ns / *before.time_ns) : std::nullopt;
    table.add({update.id,
               {update.effect(), tone_of_effect(update.effect())},
               figure_cell(before.time_ns, format, format_time),
               figure_cell(after.time_ns, format, format_time),
               figure_cell(ratio, format, format_change),
               figure_cell(before.rel_l2, format, format_error),
               figure_cell(after.rel_l2, format, format_error),
               other_changes(before, after)});
  }
  return table.render(format, colour, "No case changes.");
}

}  // namespace opgate::baseline
