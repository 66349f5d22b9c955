// Coverage proves a flake only if every part of the change is accounted for. A build file, a CI definition or a script
// that no test was seen to read may act through the environment, or through programs that ran before flakecov. A
// failure that would be `flaky` must then pass on a retry.
#pragma once

#include "runner/judge/named_files.h"
#include "runner/judge/observer.h"

namespace flakecov {

class Confirmation {
 public:
  // Call it after the first round has been observed.
  Confirmation(const Settings& settings, const BuiltProject& project, const Store& store, Observer& observer);

  // Why no failure of this run can be proven a flake by coverage alone; empty if they can.
  const std::string& reason_for_all() const { return reason_for_all_; }

  // The same for one test, with these attempts and these sources of its first.
  std::string reason_for(const TestId& test, const std::vector<Attempt>& attempts,
                         const std::vector<const Observation*>& sources) const;

  // The tests that it collided with on a path or an address, unless that is sure to be chance. It may instead be the
  // steady result of a change to what runs when, in this commit or in one that has blocked before.
  std::set<std::string> suspected_rivals(const Observation& source) const;

  // Whether the failure of a case has spoilt the exit status of a later check, which a change may have broken.
  bool may_hide_later_failure(const std::vector<const Observation*>& sources) const;

 private:
  std::string reason_in(const Observation& source, const Attempt& attempt) const;

  const Settings& settings_;
  const BuiltProject& project_;
  const Store& store_;
  Observer& observer_;
  const NamedFiles named_files_;
  std::string reason_for_all_;
  bool may_shift_schedule_ = false;
};

}  // namespace flakecov
