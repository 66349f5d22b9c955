// Which changed files an access to a path depends on.
#pragma once

#include <set>
#include <unordered_map>

#include "runner/build/built_project.h"
#include "runner/judge/reach.h"
#include "runner/suite/execution.h"

namespace flakecov {

struct ResolvedPath {
  std::string real;  // empty for devices and the kernel's files, which no change can touch
  Reach on_the_way;  // changed links that lead to it, and uncertain folders that hold it
};

class InputMap {
 public:
  InputMap(const BuiltProject& project, const Repository& repository, Catalog& catalog);

  // Follows an absolute path as the kernel does, one component at a time. The reference stays valid.
  const ResolvedPath& resolve(const std::string& path) { return resolve(path, 0); }

  Reach reach_of(Access access, const ResolvedPath& path);
  // For a library that the loader looks for in folders that the trace does not show.
  Reach reach_of_bare_name(const std::string& name);

  bool is_modified(const std::string& real) const;

  // These give the name of one such file, or nothing.
  std::string file_that_came_or_went(const std::string& pattern);
  std::string edited_file_named_by(const std::string& program, const Words& command);

 private:
  // The added and deleted inputs below a folder.
  struct Folder {
    Reach below;
    Reach entries;  // those directly in it
    Reach lost;     // those of them that were deleted, and were not compiled
    std::set<std::string> subfolders;
    bool holds_added = false;
    bool holds_deleted = false;
    std::optional<bool> is_added_or_deleted;
  };

  const ResolvedPath& resolve(const std::string& path, int links);
  ResolvedPath step(const ResolvedPath& folder, const std::string& name, int links);
  void add_input(const std::string& real, Reach& reach);
  Reach folder_change(const std::string& real);
  bool holds_file_of_the_base(const fs::path& folder) const;

  const BuiltProject& project_;
  fs::path root_;
  fs::path build_dir_;
  fs::path git_folder_;  // empty if nothing was committed or edited since the base
  const Repository& repository_;
  Catalog& catalog_;
  std::unordered_map<std::string, std::vector<const ChangedInput*>> inputs_;
  std::unordered_map<std::string, Folder> folders_;
  std::unordered_map<std::string, std::string> named_by_program_;
  std::unordered_map<std::string, ResolvedPath> resolved_;
};

// "/a" for "/a/b", and "/" for "/a" and for "/".
std::string parent_of(const std::string& absolute);

}  // namespace flakecov
