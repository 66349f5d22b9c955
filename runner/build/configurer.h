// CMake and Meson keep options and the results of checks in a cache, and so a used folder can build what a fresh one
// would not: a changed default of an option is ignored. Configuring is therefore traced, and the cache is reset once
// the options or any file that it depended on has changed. A cache that the user made or has altered is theirs, and is
// never reset.
// The default build folder is also rid of what earlier builds left.
#pragma once

#include "runner/build/build_steps.h"
#include "runner/build/systems/build_system.h"
#include "runner/build/work_tree.h"

namespace flakecov {

struct ConfigureRecord {
  std::string options;
  TreeFiles files;
  std::map<std::string, std::string> read;  // hashes
  std::map<std::string, bool> sought;       // whether they were there
  std::set<std::string> users_paths;        // in the build folder before it was first configured
  bool is_traced = false;
  bool lists_own_folder = false;
  bool follows_commits = false;  // it asks git, or measures files: any commit may alter its result
  std::string cache;             // its hash as flakecov left it; empty if it is the user's
};
FLAKECOV_RECORD(ConfigureRecord, options, files, read, sought, users_paths, is_traced, lists_own_folder,
                follows_commits, cache)

class Configurer {
 public:
  // Returns what the step did.
  using TracedStep = std::function<BuildActivity(const Command&)>;

  Configurer(const Settings& settings, const StateFolder& state);

  // Unless `steps_are_known`, any file may be an input of a step of the build.
  void configure(BuildSystem& system, const TreeFiles& files, bool steps_are_known, const TracedStep& run);

  // Has the next configuring start afresh, as after a changed option.
  void outdate() {
    record_.options.clear();
    save_record(path_, record_);
  }

  // A build may have the build system rewrite its cache.
  void note_cache(const BuildSystem& system);

  // Whether a glob of the project's looks into .flakecov.
  bool lists_own_folder() const { return record_.lists_own_folder; }

 private:
  bool inputs_changed() const;
  void start_record(bool keeps_downloads);
  void add_inputs(const BuildActivity& activity);

  const Settings& settings_;
  const StateFolder state_;
  const fs::path path_;
  ConfigureRecord record_;
};

}  // namespace flakecov
