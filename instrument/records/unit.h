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
  std::string fingerprints;  // the hash of its object's FingerprintTable; empty if it has none
  // Unless its object holds statement probes or, in a base, was built under other paths, which its code may hold.
  bool is_exact = true;
};
FLAKECOV_RECORD(Unit, kind, source, output, compiler, language, preprocessor_flags, codegen_flags, inputs, generated,
                fingerprints, is_exact)

struct UnitRecord {
  Unit unit;
  Words system_inputs;
  Words command_files;  // those of ours that its command names for the compiler: response files, specs, launchers
  bool has_unknown_launcher = false;  // which may alter the command
  std::string directory;              // where it was compiled,
  std::string arguments;              // and with what, but for outputs. Null bytes stand between them.

  std::string stamp;                                  // of the output
  std::string object_identity;                        // where it has fingerprints: see object_change.h
  std::string inputs_hash;                            // of the contents of the unit's inputs
  std::map<std::string, std::string> changed_inputs;  // those of its UnitChange, with the hashes that they then had
  std::string change_id;                              // of the session

  std::string pass_key;  // of the UnitChange that Clang was asked about
  Findings findings;
  bool needs_no_entry_probes = false;  // for that change
};
FLAKECOV_RECORD(UnitRecord, unit, system_inputs, command_files, has_unknown_launcher, directory, arguments, stamp,
                object_identity, inputs_hash, changed_inputs, change_id, pass_key, findings, needs_no_entry_probes)

struct LinkInput {
  std::string path;
  std::string stamp;
  Words members;                  // of an archive: those that the linker took
  std::string undefined_symbols;  // of a shared library of this build, hashed
};
FLAKECOV_RECORD(LinkInput, path, stamp, members, undefined_symbols)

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
  std::set<ChangedDefinition> definitions;      // behind them
  std::set<std::string> object_changes;         // the names of those that it has taken into account
  SymbolChanges imported;                       // likewise, from outside the link
  std::string change_id;                        // of the session, if it has taken any change into account
};
FLAKECOV_RECORD(LinkRecord, output, flags, inputs, is_static, observed, stamp, sections, loading, findings, definitions,
                object_changes, imported, change_id)

}  // namespace flakecov
