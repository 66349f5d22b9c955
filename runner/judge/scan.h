// Turns the slots, paths and modules of a trace into the changes and doubts that each interval met.
#pragma once

#include "runner/judge/input_map.h"
#include "runner/judge/module_map.h"
#include "runner/suite/suite.h"

namespace flakecov {

// One execution, and what was asked of it.
struct Trial {
  Selection selection;
  Execution execution;
  bool is_continuation = false;  // of one that crashed, and so without the cases that ran there
  std::shared_ptr<const std::set<std::string>> unopened;  // the modified inputs that no process opened in its round
};

struct Scan {
  struct Read {
    std::string_view path;  // real
    bool is_listing = false;
    size_t interval = 0;  // of the first such access
  };

  std::vector<Reach> intervals;  // never empty
  Reach throughout;              // what belongs to no one interval
  std::set<KnownModule*> started;
  // For each framework process, the modules that it began with. Their bindings are not in `intervals`.
  std::vector<std::set<KnownModule*>> registrars;
  std::vector<Span> start_ups;  // likewise: from the start of the process up to its first suite or case
  std::vector<Read> reads;
  std::set<std::string_view> writes;

  Reach over(Span span) const;
};

inline bool took_part(Outcome outcome) { return outcome != Outcome::not_run && outcome != Outcome::skipped; }

class Scanner {
 public:
  Scanner(const BuiltProject& project, InputMap& inputs, ModuleMap& modules, Catalog& catalog);

  Scan scan(const Trial& trial);

 private:
  void scan_modules(const Trace& trace, Scan& scan);
  void scan_files(const Execution& execution, Scan& scan);
  Reach reach_of_running(const std::string& path, const Scan& scan);
  Reach doubts_about(const Trial& trial);

  const BuiltProject& project_;
  InputMap& inputs_;
  ModuleMap& modules_;
  Catalog& catalog_;
  Reach everywhere_;
};

}  // namespace flakecov
