#include "runner/suite/case_selection.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <mutex>
#include <regex>
#include <set>

#include "runner/suite/case_timeline.h"

namespace flakecov {
namespace {

// Linux allows 128 KiB for one argument.
constexpr size_t longest_argument = 100'000;

// A name such as "a #2" is either one of ours or the framework's own, so both readings are selected.
std::string escaped_list(const Words& cases, std::string_view special) {
  Words patterns;
  for (const std::string& name : cases) {
    std::string pattern;
    for (const char c : name) pattern += (special.find(c) != std::string_view::npos ? "\\" : "") + std::string(1, c);
    const std::string stem(unnumbered_name(pattern));
    patterns.push_back(stem == pattern ? pattern : stem + "*");
  }
  return join(patterns, ",");
}

// The last of each option wins. A shard would take its share of these cases, and not all of them.
void select_googletest(Invocation& invocation, const Selection& selection, const fs::path& list_file) {
  if (selection.repeats > 1) invocation.words.push_back("--gtest_repeat=" + std::to_string(selection.repeats));
  if (selection.cases.empty()) return;
  std::string filter = "--gtest_filter=" + join(selection.cases, ":");
  if (filter.size() > longest_argument && !list_file.empty()) {
    write_file(list_file, filter + "\n");
    filter = "--gtest_flagfile=" + list_file.string();
  }
  std::erase_if(invocation.words, [](const std::string& word) { return word.starts_with("--gtest_filter="); });
  invocation.words.push_back(filter);
  invocation.assignments = {"GTEST_TOTAL_SHARDS=1", "GTEST_SHARD_INDEX=0"};
}

// The command's own test specification cannot be told from the value of an option, so it stays. Catch2 intersects it
// with the first of ours, which lies within it.
void select_catch2(Invocation& invocation, const Selection& selection, const fs::path&) {
  if (selection.cases.empty()) return;
  for (size_t at = 1; at + 1 < invocation.words.size(); ++at) {
    if (invocation.words[at] == "--shard-count") invocation.words[at + 1] = "1";
    if (invocation.words[at] == "--shard-index") invocation.words[at + 1] = "0";
  }
  invocation.words.push_back(escaped_list(selection.cases, "\\,[]\"~-/"));
}

// The command's own filter would win over ours or add to it, and its range would count only the cases that ours leaves.
void select_doctest(Invocation& invocation, const Selection& selection, const fs::path&) {
  if (selection.cases.empty()) return;
  static const std::regex own_choice("^-*(dt-)?((test-case|tc)=|(first|f|last|l)=[0-9]+$)");
  std::erase_if(invocation.words, [](const std::string& word) {
    return std::regex_search(word, own_choice, std::regex_constants::match_continuous);
  });
  invocation.words.push_back("--dt-test-case=" + escaped_list(selection.cases, "\\,"));
}

// Filters add up, so the command's own must go. Arguments after "--" are the test's.
void select_boost_test(Invocation& invocation, const Selection& selection, const fs::path&) {
  if (selection.cases.empty()) return;
  Words words{invocation.words.front()};
  for (const std::string& name : selection.cases) words.push_back("--run_test=" + name);
  for (size_t at = 1; at < invocation.words.size(); ++at) {
    const std::string& word = invocation.words[at];
    if (word == "-t" || word == "--run_test") {
      ++at;
    } else if (!word.starts_with("--run_test=")) {
      words.push_back(word);
    }
  }
  invocation.words = std::move(words);
}

struct Selector {
  std::string_view framework;
  void (*select)(Invocation&, const Selection&, const fs::path& list_file);
  std::string_view shuffling;  // arguments, the last of which takes the seed
  std::string_view listing_argument;
};

constexpr std::array selectors{
    Selector{"googletest", select_googletest, "--gtest_shuffle --gtest_random_seed="},
    Selector{"catch2-2", select_catch2, "--order=rand --rng-seed="},
    Selector{"catch2-3", select_catch2, "--order=rand --rng-seed="},
    Selector{"doctest", select_doctest, "--dt-order-by=rand --dt-rand-seed=", "--dt-list-test-cases"},
    Selector{"boost-test", select_boost_test, "--random="},
};

const Selector* selector_for(std::string_view framework) {
  const auto* found = std::ranges::find(selectors, framework, &Selector::framework);
  return found != selectors.end() ? found : nullptr;
}

// A command that sets the order or the seed itself keeps them.
void shuffle_cases(Words& words, const Selector& selector, unsigned seed) {
  const Words arguments = split(std::string(selector.shuffling) + std::to_string(seed), ' ');
  for (const std::string& argument : arguments) {
    const std::string option = argument.substr(0, argument.find('='));
    const auto is_given = [&](const std::string& word) { return word.starts_with(option); };
    if (argument != option && std::ranges::any_of(words, is_given)) return;
  }
  words.insert(std::ranges::find(words, "--"), arguments.begin(), arguments.end());
}

std::string read_framework_tag(const fs::path& program) {
  static const std::string tag = "flakecov-listener:";
  constexpr size_t longest_name = 64;
  std::ifstream file(program, std::ios::binary);
  std::string window;
  std::string chunk(1 << 18, '\0');
  while (file.read(chunk.data(), static_cast<std::streamsize>(chunk.size())).gcount() > 0) {
    window.append(chunk, 0, file.gcount());
    for (size_t at = window.find(tag); at != std::string::npos; at = window.find(tag, at + 1)) {
      if (const Selector* selector = selector_for(window.c_str() + at + tag.size())) {
        return std::string(selector->framework);
      }
    }
    window.erase(0, window.size() - std::min(window.size(), tag.size() + longest_name));
  }
  return "";
}

}  // namespace

// Thousands of tests may share one large program.
std::string framework_of(const fs::path& program) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static std::map<std::pair<fs::path, fs::file_time_type>, std::string> known;
  std::error_code missing;
  const auto [place, is_new] = known.try_emplace({program, fs::last_write_time(program, missing)});
  if (is_new) place->second = read_framework_tag(program);
  return place->second;
}

Invocation select_cases(const SuiteTest& test, const Selection& selection, const fs::path& list_file) {
  Invocation whole{test.command};
  if (test.command.empty() || (selection.cases.empty() && selection.repeats <= 1 && selection.seed == 0)) return whole;
  const std::string framework = framework_of(test.directory / test.command.front());
  const Selector* selector =
      selector_for(framework.empty() || selection.framework.empty() ? framework : selection.framework);
  if (selector == nullptr) return whole;
  Invocation some{.words = test.command, .cases = selection.cases};
  selector->select(some, selection, list_file);
  if (selection.seed != 0) shuffle_cases(some.words, *selector, selection.seed);
  const auto is_too_long = [](const std::string& word) { return word.size() > longest_argument; };
  return std::ranges::any_of(some.words, is_too_long) ? whole : some;
}

void require_selected_cases(Execution& execution, const Invocation& invocation) {
  auto& processes = execution.trace.processes;
  const auto root = std::ranges::find_if(processes, &FrameworkProcess::is_root);
  if (invocation.cases.empty() || execution.outcome != Outcome::passed || root == processes.end()) return;
  // A program that left early is started again for the rest.
  if (!root->finished) return;
  std::set<std::string> known;
  for (const CaseRun& test : root->cases) known.emplace(unnumbered_name(test.name));
  for (const std::string& name : invocation.cases) {
    if (!known.emplace(unnumbered_name(name)).second) continue;
    root->cases.push_back({.name = name});
    execution.outcome = Outcome::not_run;
    execution.detail = "its program ended without running the selected case " + name;
  }
}

Words listing_arguments(std::string_view framework) {
  const Selector* selector = selector_for(framework);
  return selector != nullptr ? split(selector->listing_argument, ' ') : Words{};
}

}  // namespace flakecov
