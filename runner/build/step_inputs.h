// A custom step runs again only if its rule names what has changed. So builds are watched, to learn what steps really
// use. Even a step that does run again may leave what it no longer makes, so all outputs go when a script or data that
// a step used has changed. C and C++ files change too often for that: there it is enough that a step reads them again.
#pragma once

#include "runner/build/build_outputs.h"
#include "runner/build/build_steps.h"

namespace flakecov {

struct StepRecord {
  std::map<std::string, std::string> read;  // a hash of each file's contents, or of each folder's entries
  std::map<std::string, bool> sought;       // sources and folders, and whether they were there
  std::set<std::string> written;
  std::string git_commit;  // at which a step last asked git
  std::string change_id;   // of the last build
  bool is_partial = false;
};
FLAKECOV_RECORD(StepRecord, read, sought, written, git_commit, change_id, is_partial)

class StepInputs {
 public:
  StepInputs(const Settings& settings, const StateFolder& state, FileHashes& hashes);

  // Whether a step may have read what the record lacks.
  bool is_partial() const { return record_.is_partial; }

  // Whether the outputs of steps must go before the build.
  bool are_outdated();

  // After configuring, which may have swept the folder.
  void start_build(const BuildRecords& records, std::string commit);
  void add(const BuildActivity& round);

  // Returns whether something that earlier builds made may be stale.
  bool finish_build(const BuildOutputs& outputs, const std::set<uint32_t>& idle_slots, const std::string& change_id);

  // Deletes all that steps have written in the build folder.
  void remove_outputs();

 private:
  std::string hash_of(const std::string& path);

  const Settings& settings_;
  const fs::path path_;
  FileHashes& hashes_;
  StepRecord record_;
  BuildActivity seen_;
  std::string commit_;
  bool read_edited_source_ = false;
  std::map<std::string, std::string> sources_;  // by the objects that were there before this build
};

}  // namespace flakecov
