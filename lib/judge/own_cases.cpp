#include "judge/own_cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "judge/drift.h"
#include "support/text.h"

namespace opgate::judge {
namespace {

constexpr std::int64_t enough_elements = 256;

bool has_other_norm(const TestComparison& before, const TestComparison& after, std::size_t value) {
  return std::abs(after.norms[value] - before.norms[value]) > 0.2 * before.norms[value];
}

std::string_view expression_of(const OutputError& output) {
  return std::string_view(output.output).substr(0, output.output.rfind(" #"));
}

/// By expression, size and tolerance, so that a loop may be reordered; then by expression; and the rest in
/// their order.
void follow_comparisons(std::vector<OutputError>& base, const std::vector<OutputError>& head) {
  std::vector<const OutputError*> matches(base.size());
  std::vector<bool> taken(head.size());
  const auto match = [&](const auto& fits) {
    for (std::size_t i = 0; i < base.size(); ++i) {
      for (std::size_t j = 0; j < head.size() && matches[i] == nullptr; ++j) {
        if (taken[j] || !fits(base[i], head[j])) continue;
        matches[i] = &head[j];
        taken[j] = true;
      }
    }
  };
  const auto is_same_expression = [](const OutputError& a, const OutputError& b) {
    return expression_of(a) == expression_of(b);
  };
  match([&](const OutputError& a, const OutputError& b) {
    return is_same_expression(a, b) && a.comparison && b.comparison &&
           a.comparison->size == b.comparison->size && a.comparison->tolerance == b.comparison->tolerance;
  });
  match(is_same_expression);
  match([](const OutputError&, const OutputError&) { return true; });
  for (std::size_t i = 0; i < base.size(); ++i) {
    if (matches[i] != nullptr) {
      base[i].output = matches[i]->output;
    } else if (std::ranges::count(head, base[i].output, &OutputError::output) > 0) {
      base[i].output = fmt::format("{} #{}", expression_of(base[i]), head.size() + i + 1);
    }
  }
}

/// A test's id without those of its parameters that are its tolerances.
std::string without_tolerances(const CaseResult& measured) {
  std::string id = measured.id;
  if (!measured.is_test() || !measured.accuracy) return id;
  for (const OutputError& output : measured.accuracy->outputs) {
    if (!output.comparison) continue;
    for (const auto& [name, value] : output.comparison->tolerance) {
      for (const char* form : {"[{}-", "-{}-", "-{}]", "[{}]"}) {
        if (value > 0 && value < 1)
          id = replace_all(id, fmt::format(fmt::runtime(form), value), fmt::format(fmt::runtime(form), '~'));
      }
    }
  }
  return id;
}

}  // namespace

std::string essence_of(const std::string& id) {
  const std::size_t values = std::min(id.find('['), id.size());
  if (origin_of(id) == Origin::test) {
    const std::size_t last = id.substr(0, values).rfind("::");
    return last == std::string::npos ? id : id.substr(last);
  }
  std::string essence = id.substr(0, values);
  if (origin_of(id) != Origin::script) return id;
  for (const char c : id.substr(values)) {
    essence.resize(c == '=' ? essence.find_last_of("[,") + 1 : essence.size());
    essence += c;
  }
  return essence;
}

void follow_own_cases(Result& base, const Result& head) {
  const auto in_head = index_by_id(head);
  std::set<std::string> in_base;
  for (const CaseResult& measured : base.cases) in_base.insert(measured.id);
  std::multimap<std::string, const CaseResult*> newcomers;
  for (const CaseResult& measured : head.cases) {
    if (!in_base.contains(measured.id)) newcomers.emplace(essence_of(measured.id), &measured);
  }
  for (CaseResult& measured : base.cases) {
    if (origin_of(measured.id) == Origin::provider || in_head.contains(measured.id)) continue;
    if (const auto moved = newcomers.extract(essence_of(measured.id))) measured.id = moved.mapped()->id;
  }
  std::multimap<std::string, const CaseResult*> retuned;
  for (const auto& [essence, added] : newcomers) retuned.emplace(without_tolerances(*added), added);
  for (CaseResult& measured : base.cases) {
    if (origin_of(measured.id) == Origin::provider) continue;
    if (!in_head.contains(measured.id)) {
      if (const auto edited = retuned.extract(without_tolerances(measured)))
        measured.id = edited.mapped()->id;
    }
    const auto now = in_head.find(measured.id);
    if (now != in_head.end() && measured.accuracy && now->second->accuracy)
      follow_comparisons(measured.accuracy->outputs, now->second->accuracy->outputs);
  }
}

bool has_other_inputs(const OutputError& base, const OutputError& head) {
  if (!base.comparison || !head.comparison) return false;
  const TestComparison& before = *base.comparison;
  const TestComparison& after = *head.comparison;
  for (const auto* figures : {&before.norms, &after.norms, &before.prints, &after.prints}) {
    if (figures->size() != 2) return false;
  }
  // A fault moves one value, or both by about its own size. Other inputs move a print by about 1.
  const auto has_moved = [&](std::size_t i) {
    return has_other_norm(before, after, i) || std::abs(after.prints[i] - before.prints[i]) > 0.3;
  };
  return has_moved(0) && has_moved(1);
}

bool is_another_draw(const OutputError& base, const OutputError& head) {
  if (!has_other_inputs(base, head)) return false;
  const TestComparison& before = base.comparison.value();
  const TestComparison& after = head.comparison.value();
  return before.size == after.size && after.size >= enough_elements && !has_other_norm(before, after, 0) &&
         !has_other_norm(before, after, 1);
}

bool fails_elsewhere(const CaseResult& base, const CaseResult& head) {
  const auto [before, after] = std::ranges::mismatch(base.failed_at, head.failed_at);
  return before != base.failed_at.end() && after != head.failed_at.end() &&
         split(*before, '+').front() == split(*after, '+').front();
}

std::vector<std::string> tests_in_doubt(const Result& base, const Result& head) {
  const auto in_base = index_by_id(base);
  std::vector<std::string> ids;
  for (const CaseResult& measured : head.cases) {
    const auto old = in_base.find(measured.id);
    if (!measured.is_test() || !measured.accuracy || old == in_base.end() || !old->second->accuracy) continue;
    const double factor = measured.rules.drift_factor.value_or(default_drift_factor);
    const auto may_have_grown = [&](const OutputError& after) {
      return std::ranges::any_of(old->second->accuracy->outputs, [&](const OutputError& before) {
        return before.output == after.output && after.elements < enough_elements &&
               after.rel_l2.value > std::max(factor * before.rel_l2.value, before.floor);
      });
    };
    if (measured.message.empty() && std::ranges::any_of(measured.accuracy->outputs, may_have_grown))
      ids.push_back(measured.id);
  }
  return ids;
}

}  // namespace opgate::judge
