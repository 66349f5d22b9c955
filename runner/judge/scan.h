// Turns the slots, paths and modules of a trace into the changes and doubts that each interval met.
#pragma once

#include "runner/judge/input_map.h"
#include "runner/judge/module_map.h"
#include "runner/judge/open_watch.h"
#include "runner/suite/suite.h"

namespace flakecov {

// One execution, and what was asked of it.
struct Trial {
  Selection selection;
  Execution execution;
  bool is_continuation = false;              // of one that crashed, and so without the cases that ran there
  bool is_added = false;                     // by the runner or the test command, and not selected
  std::shared_ptr<const KernelOpens> opens;  // of its round
  std::vector<FileAccess> unseen_accesses;
  std::vector<FileAccess> possible_writes;  // unseen too, and as likely to be another test's
  bool compiled_meanwhile = false;
  bool follows_reset = false;  // the user's own command has put the files back
};

// All that one execution did with a real path or an address.
struct PathUse {
  size_t interval = 0;  // of its first access

  // What it learnt before it put something of its own there:
  bool missed = false;
  bool looked = false;
  bool read = false;
  bool listed = false;

  std::optional<Access> first_write;
  bool discarded = false;    // it made, replaced or removed the file
  bool only_created = true;  // no other write
  bool read_back = false;    // it read or looked for the file after that
  size_t opens = 0;

  void add(Access access);
  bool learnt() const { return missed || looked || read || listed || first_write == Access::remove; }
  bool found_absent() const { return !looked && !read && !listed && (missed || first_write == Access::create); }
};

struct Scan {
  std::vector<Reach> intervals;  // never empty
  Reach throughout;              // what belongs to no one interval
  std::set<KnownModule*> started;
  // For each framework process, the modules that it began with. Their bindings are not in `intervals`.
  std::vector<std::set<KnownModule*>> registrars;
  std::vector<Span> start_ups;  // likewise: from the start of the process up to its first suite or case
  std::map<std::string_view, PathUse> uses;
  std::set<std::string_view> bare_names;  // of libraries that the loader looked for
  bool has_unwatched_program = false;
  std::set<std::string> programs;  // the names of those that it ran
  std::string unproven;            // how it may have met a change that its trace does not show

  Reach over(Span span) const;
};

inline bool took_part(Outcome outcome) { return outcome != Outcome::not_run && outcome != Outcome::skipped; }

class Scanner {
 public:
  Scanner(const BuiltProject& project, InputMap& inputs, ModuleMap& modules, Catalog& catalog);

  Scan scan(const Trial& trial);

 private:
  void scan_modules(const Trace& trace, Scan& scan);
  void scan_foreign_users(const Trace& trace, Scan& scan);
  void scan_glimpses(const Trial& trial, Scan& scan);
  void scan_files(const Trial& trial, Scan& scan);
  void scan_access(const FileAccess& file, size_t interval, const Execution& execution, Scan& scan);
  Reach reach_of_running(const std::string& path, const Scan& scan);
  Reach doubts_about(const Trial& trial);

  const BuiltProject& project_;
  InputMap& inputs_;
  ModuleMap& modules_;
  Catalog& catalog_;
  Reach everywhere_;
  std::map<const KnownModule*, bool> looks_up_symbols_;
};

}  // namespace flakecov
