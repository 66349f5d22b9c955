// A custom step runs again only if its rule names what has changed. So builds are watched, to learn what steps really
// read. If such a file changes and no step reads it again, the folder holds what a fresh build would not make.
#pragma once

#include "runner/build/build_outputs.h"
#include "runner/build/build_steps.h"

namespace flakecov {

struct StepRecord {
  std::map<std::string, std::string> read;  // a hash of each file's contents, or of each folder's entries
  std::set<std::string> written;
  std::string change_id;  // of the last build
  bool is_partial = false;
};
FLAKECOV_RECORD(StepRecord, read, written, change_id, is_partial)

class StepInputs {
 public:
  StepInputs(const Settings& settings, const StateFolder& state, FileHashes& hashes);

  // Whether a step may have read what the record lacks.
  bool is_partial() const { return record_.is_partial; }

  // After configuring, which may have swept the folder.
  void start_build(const BuildRecords& records);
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
  std::map<std::string, std::string> sources_;  // by the objects that were there before this build
};

}  // namespace flakecov
