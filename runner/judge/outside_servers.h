// A server that no test started is not traced, so all that its program holds may reach the tests that use its address.
// Which process serves an address is not looked up: any program of the build that runs outside the tests counts, and so
// does any that no test started, since it may run in a container or have crashed.
#pragma once

#include "runner/judge/base_view.h"
#include "runner/judge/path_history.h"

namespace flakecov {

class OutsideServers {
 public:
  OutsideServers(const PathHistory& history, const BaseView& base, const Fingerprints& fingerprints, ModuleMap& modules)
      : history_(history), base_(base), fingerprints_(fingerprints), modules_(modules) {}

  // An address that the execution used, or could no longer use, and that no test bound. Empty if there is none.
  std::string_view address_used(size_t execution) const;

  // What the programs that may serve such an address hold.
  const Reach& candidates();

  // What those of them hold that are running now.
  const Reach& running();

  void fill_schedule(Schedule& schedule) const;

 private:
  bool is_served(std::string_view path, const PathUse& use) const;

  const PathHistory& history_;
  const BaseView& base_;
  const Fingerprints& fingerprints_;
  ModuleMap& modules_;
  std::optional<Reach> running_;
  std::optional<Reach> candidates_;
  mutable std::unordered_map<std::string_view, bool> is_unbound_;
};

}  // namespace flakecov
