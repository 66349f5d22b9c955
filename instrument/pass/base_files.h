#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include "diffcov/line_diff.h"
#include "instrument/records/base_copies.h"
#include "instrument/records/pass_job.h"

namespace flakecov {

using FileSystemPointer = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

struct Place {
  std::string file;  // a real path
  int line = 0;
};

// The files as they were at the base, and which of their lines were edited since.
class BaseFiles {
 public:
  // `disk` holds the head's files and the copies.
  BaseFiles(const Session& session, BaseCopies copies, FileSystemPointer disk);

  const FileSystemPointer& disk() const { return disk_; }
  // Empty if it is missing.
  std::string read(const std::string& path) const;

  const BaseCopies& files() const { return files_; }
  // Base path to head path.
  const std::map<std::string, std::string>& renames() const { return renames_; }
  std::string head_path(const std::string& base_path) const;

  const std::vector<Hunk>& hunks(const std::string& head_file) const;
  // The first of these lines that is new or edited.
  std::optional<int> edited_line(const std::string& head_file, int first, int last) const;
  // Where a line of the base is now. For one that was edited or removed, that is where its hunk starts.
  Place head_place(const Place& base) const;
  const Hunk* hunk_at_base(const Place& base) const;
  // The lines that were added or removed, each with its place in the head.
  const std::vector<std::pair<int, std::string>>& edited_lines(const std::string& head_file) const;

 private:
  std::optional<std::string> base_text(const std::string& head_file) const;

  const BaseCopies files_;
  const FileSystemPointer disk_;
  std::map<std::string, std::string> renames_;
  mutable std::map<std::string, std::vector<Hunk>> hunks_;
  mutable std::map<std::string, std::vector<std::pair<int, std::string>>> edited_lines_;
};

// Every line, empty ones too, so that index + 1 is the line's number.
std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace flakecov
