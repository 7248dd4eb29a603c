// What `baseline update` is about to change.
#include "audit/baseline_update.h"
#include "model/documents.h"
#include "report/table.h"
#include "report/units.h"
#include "support/json_fields.h"

namespace opgate::audit {
namespace {

/// One side of a row.
struct UpdateSide {
  std::optional<double> time_ns;
  std::optional<double> rel_l2;
  std::optional<std::int64_t> peak_memory;
  std::string kernel;

  explicit UpdateSide(const CaseResult* measured) {
    if (measured == nullptr) return;
    if (measured->time_ns) time_ns = measured->time_ns->value;
    if (const OutputError* worst = measured->accuracy ? measured->accuracy->worst() : nullptr)
      rel_l2 = worst->rel_l2.value;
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

report::Tone tone_of_effect(std::string_view effect) {
  if (effect == "worse" || effect == "removed") return report::Tone::bad;
  return effect == "same" ? report::Tone::faint : report::Tone::good;
}

std::string other_changes(const UpdateSide& before, const UpdateSide& after) {
  std::string words;
  if (before.peak_memory && after.peak_memory && before.peak_memory != after.peak_memory) {
    words =
        fmt::format("peak memory {} to {}", report::format_bytes(static_cast<double>(*before.peak_memory)),
                    report::format_bytes(static_cast<double>(*after.peak_memory)));
  }
  if (!before.kernel.empty() && !after.kernel.empty() && before.kernel != after.kernel)
    words += fmt::format("{}kernel now {}", words.empty() ? "" : "; ", after.kernel);
  return words;
}

}  // namespace

std::string render(const std::vector<CaseUpdate>& updates, const std::string& file, std::string_view format,
                   bool colour) {
  if (format == "json") return json_text(updates, file);
  using report::Column;
  const bool csv = format == "csv";
  report::Table table({{"case", Column::name},
                       {"effect"},
                       {csv ? "time_ns_before" : "time before", Column::figure},
                       {csv ? "time_ns" : "time", Column::figure},
                       {csv ? "ratio" : "change", Column::figure},
                       {csv ? "rel_l2_before" : "error before", Column::figure},
                       {csv ? "rel_l2" : "error", Column::figure},
                       {"also"}});
  const auto cell = [&](std::optional<double> value, std::string (*for_people)(double)) {
    if (!value) return std::string();
    return csv ? fmt::format("{}", *value) : for_people(*value);
  };
  for (const CaseUpdate& update : updates) {
    const UpdateSide before(update.before);
    const UpdateSide after(update.after);
    const auto ratio =
        before.time_ns > 0 && after.time_ns ? std::optional(*after.time_ns / *before.time_ns) : std::nullopt;
    table.add({update.id,
               {std::string(update.effect()), tone_of_effect(update.effect())},
               cell(before.time_ns, report::format_time),
               cell(after.time_ns, report::format_time),
               cell(ratio, report::format_change),
               cell(before.rel_l2, report::format_error),
               cell(after.rel_l2, report::format_error),
               other_changes(before, after)});
  }
  return table.empty() && !csv ? "No case changes.\n" : table.render(format, colour);
}

std::string json_text(const std::vector<CaseUpdate>& updates, const std::string& file) {
  Json cases = Json::array();
  for (const CaseUpdate& update : updates) {
    Json row{{"id", update.id}, {"effect", update.effect()}};
    if (update.before != nullptr) row["before"] = UpdateSide(update.before).json();
    if (update.after != nullptr) row["after"] = UpdateSide(update.after).json();
    cases.push_back(std::move(row));
  }
  return pretty_json({{"schema_version", schema_version},
                      {"kind", "baseline-update"},
                      {"file", file},
                      {"cases", std::move(cases)}});
}

}  // namespace opgate::audit
