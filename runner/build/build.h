#pragma once

#include "analyzer/store.h"
#include "runner/build/built_project.h"
#include "runner/settings.h"

namespace flakecov {

// One build folder, held against other flakecov processes for as long as this object lives.
class Workspace {
 public:
  Workspace(const Settings& settings, Store& store, Progress& progress);
  ~Workspace();

  // Picks the base, configures, and builds with the probes that the change calls for.
  BuiltProject build();

  // What an earlier build() left, perhaps on another machine. Refuses it if the sources have changed since.
  BuiltProject load();

  // Call after each round of tests, with the real paths that their traces show as written. Returns the project as it
  // now stands, since a test command of the user's may have built more of it.
  BuiltProject after_tests(const std::set<std::string>& written);

  // Names the lines behind the entry probes that failures have hit, and drops the changes that prove to be none.
  void refine(BuiltProject& project, const FailureHits& hits);

  // Call with the result of the run. A build may mend itself by running twice, so one that a change to more than code
  // may have broken is made afresh until its tests pass.
  void note_result(bool blocks);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace flakecov
