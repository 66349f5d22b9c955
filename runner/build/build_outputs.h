// Every path that a build leaves, in its own folder and in the work tree, described so that two builds can be compared.
// Programs and objects hold probes, so for those only the kind and the mode are described: units and links are compared
// apart.
#pragma once

#include "runner/build/build_records.h"

namespace flakecov {

enum class OutputKind {
  file,  // or a symbolic link
  folder,
  program,     // also a copy of one, or a link to one
  object,      // also an archive or a depfile
  build_file,  // what the build system tells its own tools
  edited,      // a tracked file that was altered during the build
};

struct BuildOutput {
  OutputKind kind = OutputKind::file;
  uint32_t mode = 0;     // 0 if it is not known
  std::string contents;  // a hash, or what stands for one
};
FLAKECOV_RECORD(BuildOutput, kind, mode, contents)

using BuildOutputs = std::map<std::string, BuildOutput>;

// Whether this is a log or a cache of a build tool's, lying where that tool keeps it.
bool is_bookkeeping(const fs::path& path);

// Whether a build tool or a compiler notes there which headers a unit reads.
bool lists_includes(const fs::path& path);

// The files, links and folders below `folder`, but for bookkeeping and what `skips` picks.
std::set<std::string> paths_below(const fs::path& folder, const std::function<bool(const fs::path&)>& skips,
                                  size_t limit = SIZE_MAX);

BuildOutputs describe_outputs(const std::set<std::string>& paths, const BuildRecords& records, FileHashes& hashes);

}  // namespace flakecov
