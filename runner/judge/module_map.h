// What the probes, programs and libraries of a build bring to a test.
#pragma once

#include <unordered_map>

#include "runner/build/built_project.h"
#include "runner/judge/reach.h"
#include "runner/suite/execution.h"

namespace flakecov {

// Whether a framework's name for a source file, which may be relative to any folder, can mean this real path.
bool names_source(const fs::path& reported, const fs::path& real);

struct KnownModule {
  struct Binding {
    const TestBinding* where;
    size_t id;
    bool is_claimed = false;  // some case of this run fits it
  };

  std::string path;  // empty for the stand-in of a module that cannot be identified
  Reach on_load;
  Reach reordering;  // registrations that were removed or moved
  Reach probes;
  Reach symbols;  // for code of other builds that uses it
  Reach as_file;  // for those that read it as data
  std::vector<Binding> bindings;

  Reach bindings_of(const CaseRun& test) const;
  void claim_bindings(const CaseRun& test);
  Reach unclaimed_bindings() const;
  // What reaches a test that loads it without running its cases through a known framework.
  Reach on_plain_load() const;
  Reach everything() const;
};

class ModuleMap {
 public:
  ModuleMap(const BuiltProject& project, Catalog& catalog);

  void add_hit(uint32_t slot, Reach& reach);

  // These take real paths, and return null for what is no module of this build.
  KnownModule* at(const std::string& path) const;
  KnownModule* at_or_copied_to(const std::string& path);
  KnownModule* named_like(const std::string& path);

  // For a path whose runtime started, and which is thus ours. One that matches nothing stands for all modules at once.
  KnownModule& identify(const std::string& path);

  Reach everything() const { return any_.everything(); }
  const std::vector<KnownModule>& all() const { return modules_; }

  // The program's name in the identity of its cases.
  std::string program_name(const std::string& path);
  const KnownModule* program_named(const std::string& name) const;

 private:
  KnownModule make(const Module& module);

  const BuiltProject& project_;
  Catalog& catalog_;
  std::unordered_map<uint32_t, Reach> slots_;
  std::vector<KnownModule> modules_;  // in the project's order
  KnownModule any_;
  std::unordered_map<std::string, KnownModule*> by_path_;
  std::unordered_map<std::string, KnownModule*> by_copy_;
  std::vector<uintmax_t> sizes_;  // of the first modules; the largest number for one that is gone
  std::unordered_multimap<std::string, KnownModule*> by_name_;
  std::unordered_map<std::string, KnownModule> namesakes_;
  std::unordered_map<const KnownModule*, std::string> names_;
  std::unordered_map<std::string, const KnownModule*> programs_;
};

}  // namespace flakecov
