// How a commit was built: all that a later build, on any machine, needs to tell what has changed besides the files that
// git tracks. It is stored as CBOR with PortablePaths applied, and is only ever compared: none of it is run.
#pragma once

#include "analyzer/store.h"
#include "runner/build/build_outputs.h"

namespace flakecov {

struct ManifestLink {
  std::string output;
  Words flags;
  Words sources;  // of its units, in the linker's order
  std::vector<OtherInput> others;
  std::string edits;
  Words loading;  // empty if it is not known
};
FLAKECOV_RECORD(ManifestLink, output, flags, sources, others, edits, loading)

using PathHashes = std::map<std::string, std::string>;

struct Manifest {
  std::vector<Unit> units;  // `generated` holds the keys of blobs with the files' contents
  std::vector<ManifestLink> links;
  PathHashes system_files;     // headers and compilers
  BuildOutputs outputs;        // also what git ignores
  BuildOutputs later_outputs;  // what a test command that builds made besides, and the next run may find there
  uint32_t umask = 0;
  std::string salt;   // of the hashes that stand in place of secrets
  std::string place;  // a hash of the paths under which it was built, if it has fingerprints
  int version = 1;

  // Version 1 knows nothing of folders, modes, programs' names, run paths and edits after a link.
  bool is_whole() const { return version > 1; }
};
FLAKECOV_RECORD(Manifest, units, links, system_files, outputs, later_outputs, umask, salt, place, version)

// The manifest and the contents that it names, by their keys in the store.
struct ManifestBlobs {
  std::string manifest;
  std::map<std::string, std::string> contents;
};
FLAKECOV_RECORD(ManifestBlobs, manifest, contents)

Manifest manifest_of(const BuildRecords& records, BuildOutputs outputs, FileHashes& hashes);
ManifestBlobs pack_manifest(Manifest manifest, const Repository& repository, const PortablePaths& paths,
                            const StateFolder& state, const std::string& salt);

// Empty if the store lacks any part. Also lays the base's units out for the wrapper.
std::optional<Manifest> unpack_manifest(const std::string& key, const Store& store, const PortablePaths& paths,
                                        const StateFolder& state);

void remove_unused_fingerprints(const Manifest& head, const Manifest* base, const StateFolder& state);

// Those that more than a few sources read.
std::set<std::string> widely_read_files(const Manifest& manifest);

// The program that a compiler's name stands for, behind any cache that bears that name.
std::string compiler_path(const std::string& compiler);

}  // namespace flakecov
