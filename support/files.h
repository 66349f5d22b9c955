#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace flakecov {

namespace fs = std::filesystem;

// Empty if the file cannot be read.
std::optional<std::string> try_read_file(const fs::path& path);
std::string read_file(const fs::path& path);

// Makes the parent folders, and renames into place so that nobody reads half a file.
void write_file(const fs::path& path, std::string_view contents);

// Absolute, with symbolic links resolved as far as the path exists.
fs::path real_path(const fs::path& path);

// Whether `path` is `folder` or lies below it. Both must be normal.
bool is_within(const fs::path& path, const fs::path& folder);

// Size and time of last change, which tell cheaply that a file is as it was. Empty if it is missing.
std::string file_stamp(const fs::path& path);

// A folder that only this user can enter, removed with its contents.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = fs::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// An exclusive lock between processes. The kernel drops it when its holder dies.
class FileLock {
 public:
  explicit FileLock(const fs::path& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  // A child that inherits it holds the lock too.
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace flakecov
