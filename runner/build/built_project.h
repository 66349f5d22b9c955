// What a build hands to the tests: where the probes are, and every change that has none.
#pragma once

#include <map>

#include "analyzer/model.h"
#include "diffcov/repository.h"
#include "instrument/records/findings.h"
#include "support/process.h"

namespace flakecov {

// An executable or a shared library of this build.
struct Module {
  std::string path;  // a real path
  std::string hash;
  bool is_static = false;
  std::vector<Change> changes;  // they reach every test that loads the module: start-up code, link inputs
  std::vector<Doubt> doubts;    // likewise
  std::vector<TestBinding> bindings;
  std::vector<uint32_t> slots;         // of the probes that it holds
  std::vector<Change> file_changes;    // they reach only the tests that read it as data
  std::vector<Change> symbol_changes;  // they have no probe of their own, and reach code of other builds that uses it
};
FLAKECOV_RECORD(Module, path, hash, is_static, changes, doubts, bindings, slots, file_changes, symbol_changes)

// A file that differs from the base: one of the repository's, or one that the build made.
struct ChangedInput {
  std::string path;  // absolute, its folder a real path
  FileStatus status = FileStatus::modified;
  bool compiled = false;  // a source or header, whose effect on the programs the probes cover
  Change change;
  bool derived = false;    // an object, a program or a tool's file, which is worth showing only if a test touches it
  bool is_output = false;  // git does not track it
};
FLAKECOV_RECORD(ChangedInput, path, status, compiled, change, derived, is_output)

FLAKECOV_RECORD(FileDiff, file, patch)

// A file that a test wrote after a change had reached it. It holds that change for as long as it stays as it is.
struct TaintedFile {
  std::string stamp;
  std::string writer;
  Change change;
  Words seen_at;  // the commits whose own runs found or left it, and to which it is thus no change
};
FLAKECOV_RECORD(TaintedFile, stamp, writer, change, seen_at)

using TaintedFiles = std::map<std::string, TaintedFile>;

// A file that was written during a round of tests, as the file system tells it.
struct TouchedFile {
  uint64_t changed = 0;  // nanoseconds of the real-time clock
  bool is_new = false;
  uint64_t read = 0;  // first after that, where the file system keeps it
};

// The slots that failed tests have hit, and the modules that they loaded.
struct FailureHits {
  std::set<uint32_t> direct;
  std::set<uint32_t> all;  // also in the cases that passed beside them
  std::set<std::string> modules;
};

struct BuiltProject {
  std::string system;     // "cmake", "meson" or "command"
  std::string build_dir;  // the build system's own
  std::string commit;
  std::string branch;
  bool dirty = false;
  std::string configuration;
  std::string options;
  std::string base;  // empty if there is none; then there are no probes either
  int base_distance = -1;
  bool trust_base = false;
  double seconds = 0;
  // When each build against this base began and ended, in nanoseconds of the real-time clock.
  std::map<uint64_t, uint64_t> build_times;

  uint32_t slot_count = 0;  // every probe's slot is below this
  std::vector<Probe> probes;
  std::set<ChangedDefinition> definitions;  // behind the changes that machine code shows
  std::set<uint32_t> idle_slots;            // of probes that an earlier change has left, whose hits mean nothing
  std::vector<Module> modules;
  std::vector<ChangedInput> inputs;
  // Files and folders that cannot be compared with the base. The doubt reaches the tests that touch them.
  std::map<std::string, Doubt> uncertain_inputs;
  std::vector<Doubt> doubts;     // they reach every test
  bool base_is_partial = false;  // an earlier release recorded it, and compared less
  bool includes_differ = false;  // some unit reads other headers than it did
  std::vector<FileDiff> diffs;
  std::vector<std::string> notes;

  std::string manifest;            // its key in the store, once stored
  std::vector<std::string> blobs;  // the keys of the manifest and of all that it names

  // For a test command of the user's, which may compile too. Not saved.
  Environment test_environment;
  // The files that such a command made just as it did at the base. They carry no change to their readers. Not saved.
  std::set<std::string> reproduced_files;
  // As the tests will find them, and where they are recorded. Not saved.
  TaintedFiles tainted_files;
  fs::path taint_record;

  // After a round of tests. Not saved.
  std::map<std::string, TouchedFile> touched_files;  // but for programs and objects
  bool compiled_in_tests = false;
  std::string tree_change;  // how the work tree has ceased to be what was built; empty if it has not
};
FLAKECOV_RECORD(BuiltProject, system, build_dir, commit, branch, dirty, configuration, options, base, base_distance,
                trust_base, seconds, build_times, slot_count, probes, definitions, idle_slots, modules, inputs,
                uncertain_inputs, doubts, base_is_partial, includes_differ, diffs, notes, manifest, blobs)

}  // namespace flakecov
