// Random edits of random suites, against a model that works out the limits in force by itself.
#include <set>

#include "audit/comparison.h"
#include "for_all.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::audit {
namespace {

/// A key's values from the tightest to the loosest. Leaving it out is worth `unset` on that scale.
struct Key {
  std::string name;
  std::vector<std::string> values;
  double unset;
};

const std::vector<Key>& keys() {
  static const std::vector<Key> all{
      {"tolerance.rel_l2", {"1e-7", "1e-6", "1e-5", "1e-2"}, 1},  // as the baseline records the operator's
      {"tolerance.scaled", {"0.5", "1", "100"}, 1},
      {"speed.threshold", {"'2%'", "0.05", "0.1"}, 1},
      {"speed.stored_threshold", {"0.12", "'15%'", "0.5"}, 1},
      {"memory.threshold", {"0", "0.05", "1"}, 1},
      {"checks.speed", {"true", "false"}, 0},
      {"checks.call_time", {"true", "false"}, 0},
      {"checks.memory", {"true", "false"}, 0},
      {"checks.drift", {"true", "false"}, 0},
      {"checks.determinism", {"true", "false"}, 0},
      {"checks.probes", {"true", "false"}, 0},
      {"expect_kernel", {"'fused_a'", "'fused*'", "'*u*'", "''"}, 3},
      {"allow_undecided", {"false", "true"}, 0},
      {"skip", {"false", "'later'"}, 0},
  };
  return all;
}

int below(std::size_t end) {
  return draw(0, static_cast<int>(end) - 1);
}

using Settings = std::map<std::size_t, int>;

struct Table {
  std::string word;  ///< a rule's glob, or a case's implementation
  Settings settings;
  std::set<int> sizes{1};
  bool tagged = false;
  bool wide = false;
};

struct Model {
  Settings defaults;
  std::vector<Table> rules;
  std::vector<Table> cases;
};

void edit_settings(Settings& settings) {
  const auto key = static_cast<std::size_t>(below(keys().size()));
  if (!settings.empty() && below(3) == 0) {
    settings.erase(std::next(settings.begin(), below(settings.size())));
  } else {
    settings[key] = below(keys()[key].values.size());
  }
}

std::string any_glob() {
  return *rc::gen::element<std::string>("*", "sum/a/*", "sum/b/*", "*n=1*", "*n=2", "*wide");
}

void edit_case(Table& table) {
  const int size = 1 + below(3);
  switch (below(8)) {
    case 0:
      if (table.sizes.size() == 1 || table.sizes.erase(size) == 0) table.sizes.insert(size);
      return;
    case 1:
      table.tagged = !table.tagged;
      return;
    case 2:
      table.wide = !table.wide;
      return;
    default:
      edit_settings(table.settings);
  }
}

void edit(Model& model) {
  std::vector<Table>& tables = below(2) == 0 ? model.rules : model.cases;
  const bool of_rules = &tables == &model.rules;
  const int choice = below(10);
  if (choice == 0) {
    edit_settings(model.defaults);
    return;
  }
  if (choice == 1 || tables.empty()) {
    const std::string word = of_rules ? any_glob() : *rc::gen::element<std::string>("a", "b", "c");
    if (of_rules ||
        std::none_of(tables.begin(), tables.end(), [&](const Table& t) { return t.word == word; }))
      tables.push_back({word});
    return;
  }
  const auto table = tables.begin() + below(tables.size());
  if (choice == 2) {
    tables.erase(table);
  } else if (choice == 3) {
    std::iter_swap(table, tables.begin());
  } else if (!of_rules) {
    edit_case(*table);
  } else if (choice == 4) {
    table->word = any_glob();
  } else {
    edit_settings(table->settings);
  }
}

std::string text_of(const Settings& settings) {
  std::string text;
  for (const auto& [key, value] : settings)
    text += fmt::format("{} = {}\n", keys()[key].name, keys()[key].values[value]);
  return text;
}

std::string text_of(const Model& model) {
  std::string text = "[defaults]\n" + text_of(model.defaults);
  for (const Table& rule : model.rules)
    text += fmt::format("[[rule]]\ncases = '{}'\n{}", rule.word, text_of(rule.settings));
  for (const Table& c : model.cases) {
    text += fmt::format("[[case]]\nop = 'sum'\nimpl = '{}'\ndtype = 'f32'\nshape.n = [{}]\n{}{}{}", c.word,
                        fmt::join(c.sizes, ", "), c.tagged ? "tags = 'quick'\n" : "",
                        c.wide ? "inputs = 'wide'\n" : "", text_of(c.settings));
  }
  return text;
}

/// By id: how loose each key is, and last whether the tag is missing. The last key is `skip`.
std::map<std::string, std::vector<double>> limits_of(const Model& model) {
  std::map<std::string, std::vector<double>> limits;
  for (const Table& table : model.cases) {
    for (const int size : table.sizes) {
      const std::string id =
          fmt::format("sum/{}/f32/n={}{}", table.word, size, table.wide ? "/inputs=wide" : "");
      std::vector<double> looseness;
      for (const Key& key : keys()) looseness.push_back(key.unset);
      const auto apply = [&](const Settings& settings) {
        for (const auto& [key, value] : settings) looseness[key] = value;
      };
      apply(model.defaults);
      for (const Table& rule : model.rules) {
        if (glob_match(rule.word, id)) apply(rule.settings);
      }
      apply(table.settings);
      looseness.push_back(table.tagged ? 0 : 1);
      limits.emplace(id, std::move(looseness));
    }
  }
  return limits;
}

std::set<std::string> weakened_cases(const Model& base, const Model& head) {
  const auto after = limits_of(head);
  std::set<std::string> ids;
  for (const auto& [id, before] : limits_of(base)) {
    const auto now = after.find(id);
    const bool was_skipped = before[keys().size() - 1] > 0;
    if (now == after.end()
            ? !was_skipped
            : !std::equal(before.begin(), before.end(), now->second.begin(), std::greater_equal()))
      ids.insert(id);
  }
  return ids;
}

std::set<std::string> reported_cases(const Model& base, const Model& head) {
  Result baseline;
  for (const auto& [id, limits] : limits_of(base))
    baseline.cases.push_back({.id = id, .accuracy = Accuracy{{{.output = "out", .defaults = {1e-6, 1}}}}});
  const std::map<std::string, Record> baselines{{"cpu", Record(baseline)}};
  const Snapshot before{"opgate.toml", suite::parse(text_of(base), "base"), baselines};
  const Snapshot after{"opgate.toml", suite::parse(text_of(head), "head"), baselines};
  std::set<std::string> ids;
  for (const LimitChange& change : compare({before, after, {}})) {
    if (change.direction == Direction::looser) ids.insert(change.finding.case_id);
  }
  return ids;
}

TEST(Property, AnEditIsReportedForExactlyTheCasesThatItWeakens) {
  int weakening = 0;
  int harmless = 0;
  const auto property = [&] {
    Model base{.cases = {{"a"}}};
    for (int i = below(40); i > 0; --i) edit(base);
    Model head = base;
    for (int i = 1 + below(3); i > 0; --i) edit(head);
    RC_LOG() << text_of(base) << "--- became ---\n" << text_of(head);
    const std::set<std::string> expected = weakened_cases(base, head);
    ++(expected.empty() ? harmless : weakening);
    RC_ASSERT(reported_cases(base, head) == expected);
  };
  expect_for_all(property, 1000);
  EXPECT_GT(weakening, 150);
  EXPECT_GT(harmless, 150);
}

}  // namespace
}  // namespace opgate::audit
