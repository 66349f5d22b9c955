// What the wrapper records of each compile and link. Paths are absolute.
#pragma once

#include "instrument/records/findings.h"
#include "support/text.h"

namespace flakecov {

enum class UnitKind {
  source,
  precompiled_header,
  assembly,
  modular,  // it is, or may import, a C++20 module
};

// How a source file is compiled.
struct Unit {
  UnitKind kind = UnitKind::source;
  std::string source;
  std::string output;
  std::string compiler;
  std::string language;  // as -x names it
  Words preprocessor_flags;
  Words codegen_flags;
  Words inputs;  // the files that it reads from the repository or the build folder, the source among them
  // In a base: the hash of each input that git does not track.
  std::map<std::string, std::string> generated;
  std::string fingerprints;      // the hash of its object's FingerprintTable; empty if it has none
  bool built_elsewhere = false;  // in a base: under other paths, which its code may hold
};
FLAKECOV_RECORD(Unit, kind, source, output, compiler, language, preprocessor_flags, codegen_flags, inputs, generated,
                fingerprints, built_elsewhere)

struct UnitRecord {
  Unit unit;
  Words system_inputs;
  Words command_files;     // those of ours that its command names for the compiler: response files, specs, launchers
  std::string stamp;       // of the output
  std::string change_key;  // of the UnitChange that it was built for
  std::string change_id;   // of the session
  Findings findings;
  // Only for an object that was compiled by itself, after a comparison: see set_aside.h.
  std::string insertions_hash;
  std::string depfile;
  std::string object_identity;  // where it has fingerprints: see object_change.h
};
FLAKECOV_RECORD(UnitRecord, unit, system_inputs, command_files, stamp, change_key, change_id, findings, insertions_hash,
                depfile, object_identity)

struct LinkInput {
  std::string path;
  std::string stamp;
  Words members;  // of an archive: those that the linker took
};
FLAKECOV_RECORD(LinkInput, path, stamp, members)

// A thin archive holds only the paths of its members.
inline std::string thin_member_path(const fs::path& archive, const std::string& member) {
  return real_path(archive.parent_path() / member);
}

struct LinkRecord {
  std::string output;
  Words flags;
  std::vector<LinkInput> inputs;  // in the linker's order
  bool is_static = false;
  bool observed = false;                        // the runtime is linked in, and the inputs are known
  std::string stamp;                            // of the output, as the linker left it
  std::map<std::string, std::string> sections;  // likewise: see section_hashes.h
  Words loading;                                // see load_facts.h
  Findings findings;                            // of its entry probes
  std::set<std::string> object_changes;         // the names of those that it has taken into account
  std::string change_id;                        // of the session, if it has taken any change into account
};
FLAKECOV_RECORD(LinkRecord, output, flags, inputs, is_static, observed, stamp, sections, loading, findings,
                object_changes, change_id)

}  // namespace flakecov
