#include "analyzer/model.h"

#include <algorithm>
#include <array>

namespace flakecov {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 6> outcome_names = {"passed",    "failed",  "crashed",
                                                           "timed-out", "skipped", "not-run"};
constexpr std::array<std::string_view, 7> verdict_names = {
    "flaky-on-retry", "still-failing", "suspect", "infrastructure", "unknown", "likely-flaky", "flaky"};

}  // namespace

std::string_view name_of(Outcome outcome) { return outcome_names.at(static_cast<size_t>(outcome)); }

std::string_view name_of(Verdict verdict) { return verdict_names.at(static_cast<size_t>(verdict)); }

std::optional<Verdict> verdict_named(std::string_view name) {
  const auto* const found = std::ranges::find(verdict_names, name);
  if (found == verdict_names.end()) return std::nullopt;
  return static_cast<Verdict>(found - verdict_names.begin());
}

}  // namespace flakecov
