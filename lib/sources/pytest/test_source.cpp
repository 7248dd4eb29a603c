#include "sources/pytest/test_source.h"

#include <future>
#include <set>

#include "judge/tests.h"
#include "sources/pytest/pytest_run.h"
#include "support/lists.h"

namespace opgate::sources {
namespace {

/// The tests of all of one side's tables.
class SideTests {
 public:
  SideTests(const Checkout& checkout, Side side, const Target& target, Result& result)
      : checkout_(checkout), side_(side), target_(target), result_(result) {}

  /// A test that has run before is replaced.
  void run(const TestChoice& choice) {
    for (const suite::TestTable& table : checkout_.suite.tests) {
      PytestRun done = run_pytest(checkout_, side_, table, target_, choice);
      if (!done.failure.empty()) failure = done.failure;
      append(out_of_memory, done.out_of_memory);
      result_.info.environment.versions.insert(done.versions.begin(), done.versions.end());
      result_.info.suite.providers.try_emplace("pytest " + table.arguments, done.digest);
      for (CaseResult& measured : done.cases) {
        const auto [place, is_new] = places_.try_emplace(measured.id, result_.cases.size());
        (is_new ? result_.cases.emplace_back() : result_.cases[place->second]) = std::move(measured);
      }
    }
  }

  void run_again(std::vector<std::string> ids, int seeds) {
    if (!ids.empty()) run({.chosen = std::move(ids), .take_unlisted = false, .seeds = seeds});
  }

  std::string failure;
  std::vector<std::string> out_of_memory;

 private:
  const Checkout& checkout_;
  Side side_;
  const Target& target_;
  Result& result_;
  std::map<std::string, std::size_t> places_;
};

TestChoice choice_for(const TestWork& work, Side side) {
  if (work.selection == Selection{}) return {};
  const std::set<std::string> chosen(work.chosen.begin(), work.chosen.end());
  TestChoice choice{work.chosen, work.listed};
  std::erase_if(choice.others, [&](const std::string& id) { return chosen.contains(id); });
  // The first shard answers for the tests that the head has lost.
  choice.take_unlisted = side == Side::base && (!work.selection.shard || work.selection.shard->index == 1);
  choice.filters = work.selection.filters;
  return choice;
}

/// A test that the base could not even collect was not compared, which is more than being new.
void mark_uncollected(Result& base, const Result& head, const std::string& failure) {
  const auto known = index_by_id(base);
  std::vector<CaseResult> added;
  for (const CaseResult& measured : head.cases) {
    if (!measured.is_test || known.contains(measured.id)) continue;
    const auto file = known.find(measured.id.substr(0, measured.id.find("::")));
    const std::string& cause = file != known.end() ? file->second->message : failure;
    if (!cause.empty())
      added.push_back({.id = measured.id, .status = CaseStatus::crashed, .message = cause, .is_test = true});
  }
  // The file itself is no case of a head that collects it.
  const auto in_head = index_by_id(head);
  std::erase_if(base.cases, [&](const CaseResult& one) {
    return one.is_test && one.id.find("::") == std::string::npos && !in_head.contains(one.id);
  });
  append(base.cases, added);
}

void at_once(const std::function<void()>& in_base, const std::function<void()>& in_head) {
  std::future<void> base = std::async(std::launch::async, in_base);
  in_head();
  base.get();
}

}  // namespace

std::vector<Case> list_tests(const Checkout& checkout, const Target& target) {
  std::vector<Case> cases;
  std::set<std::string> seen;
  for (const suite::TestTable& table : checkout.suite.tests) {
    for (const std::string& id :
         run_pytest(checkout, Side::head, table, target, {.list_only = true}).listed) {
      if (seen.insert(id).second) cases.push_back(suite::test_case(checkout.suite, id, table));
    }
  }
  return cases;
}

void run_tests(const TestWork& work, Result& head, Result* base) {
  SideTests of_head(work.head, Side::head, work.target, head);
  if (base == nullptr) return of_head.run(choice_for(work, Side::head));
  SideTests of_base(*work.base, Side::base, work.target, *base);
  at_once([&] { of_base.run(choice_for(work, Side::base)); },
          [&] { of_head.run(choice_for(work, Side::head)); });
  // The other side may be what filled the device.
  for (SideTests* side : {&of_base, &of_head}) side->run_again(side->out_of_memory, 1);

  Result followed = *base;
  judge::follow_tests(followed, head);
  if (const std::vector<std::string> suspects = judge::tests_in_doubt(followed, head); !suspects.empty()) {
    constexpr int seeds = 16;
    at_once([&] { of_base.run_again(suspects, seeds); }, [&] { of_head.run_again(suspects, seeds); });
  }
  judge::follow_tests(*base, head);
  mark_uncollected(*base, head, of_base.failure);
}

}  // namespace opgate::sources
