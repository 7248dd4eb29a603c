#include "model/tuning.h"

#include "model/documents.h"
#include "model/fields.h"

namespace opgate {

void list_fields(auto& f, TuningChoice& v) {
  f.required("impl", v.impl);
  f("config", v.config);
  f("time_ns", v.time_ns);
  f("default_ns", v.default_ns);
}

void list_fields(auto& f, TuningTable& v) {
  f.required("libraries", v.libraries);
  f.required("choices", v.choices);
}

void list_fields(auto& f, Tuning& v) {
  f.derived("schema_version", schema_version);
  f.derived("kind", std::string("tuning"));
  f.required("device", v.device);
  f.required("tables", v.tables);
}

const TuningTable* Tuning::table_for(const std::map<std::string, std::string>& libraries) const {
  for (const TuningTable& table : tables) {
    if (table.libraries == libraries) return &table;
  }
  return nullptr;
}

std::string tuning_key(Problem problem) {
  problem.inputs = default_inputs;
  return case_id(problem, tuned_implementation);
}

std::string tuning_text(const Tuning& tuning) {
  return pretty_json(json_of(tuning));
}

Tuning load_tuning(const fs::path& path) {
  if (!fs::exists(path)) return {};
  const std::string name = display_path(path);
  const Json json = parse_json(read_text(path), name);
  check_schema_version(json, name, "tuning");
  return read_json_as<Tuning>(json, name);
}

}  // namespace opgate
