// The changes that lie in how a test is run, and not in what it runs: its definition, and the cases before it.
#pragma once

#include "runner/judge/base_view.h"
#include "runner/judge/scan.h"

namespace flakecov {

// Compares one execution with the base's schedule.
class BaseComparison {
 public:
  BaseComparison(const Execution& execution, const BaseView& base, const Fingerprints& fingerprints, Catalog& catalog)
      : execution_(execution), base_(base), fingerprints_(fingerprints), catalog_(catalog) {}

  Reach definition_change(const TestId& test, Outcome outcome);

  // Whether the base ran this case after the same ones. Empty if the base's order is not known.
  std::optional<bool> keeps_order(const TestId& test, Predecessors predecessors) const;

  // Whether the base ran this case under the very same definition, and behind cases that `survivors` all counts.
  bool lost_no_predecessor(const TestId& test, const std::function<size_t(const BaseView::Place&)>& survivors);

 private:
  const Definition& definition(const std::string& salt);

  const Execution& execution_;
  const BaseView& base_;
  const Fingerprints& fingerprints_;
  Catalog& catalog_;
  std::map<std::string, Definition> by_salt_;
};

}  // namespace flakecov
