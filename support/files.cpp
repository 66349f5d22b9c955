#include "support/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "support/error.h"

namespace flakecov {
namespace {

Error file_error(const std::string& action, const fs::path& path) {
  return Error("cannot " + action + " " + path.string() + ": " + std::strerror(errno));
}

}  // namespace

std::optional<std::string> try_read_file(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  std::string contents;
  std::array<char, 1 << 16> chunk;
  ssize_t count = 0;
  while ((count = TEMP_FAILURE_RETRY(read(descriptor, chunk.data(), chunk.size()))) > 0) {
    contents.append(chunk.data(), count);
  }
  close(descriptor);
  return count == 0 ? std::optional(std::move(contents)) : std::nullopt;
}

std::string read_file(const fs::path& path) {
  auto contents = try_read_file(path);
  if (!contents) throw file_error("read", path);
  return std::move(*contents);
}

void write_file(const fs::path& path, std::string_view contents) {
  std::error_code failure;
  // A device or a link, such as /dev/stdout, must be written through and not replaced.
  const auto existing = fs::symlink_status(path, failure);
  const bool in_place = fs::exists(existing) && !fs::is_regular_file(existing);
  const fs::path draft = in_place ? path : fs::path(path.string() + ".part" + std::to_string(getpid()));
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), failure);
  std::ofstream stream(draft, std::ios::binary);
  stream << contents;
  stream.close();
  if (stream && (in_place || std::rename(draft.c_str(), path.c_str()) == 0)) return;
  const int cause = errno;
  if (!in_place) fs::remove(draft, failure);
  errno = cause;
  throw file_error("write", path);
}

fs::path real_path(const fs::path& path) {
  std::error_code failure;
  const fs::path absolute = fs::absolute(path, failure);
  fs::path resolved = fs::canonical(absolute, failure);  // half the system calls, where it works
  if (failure) resolved = fs::weakly_canonical(absolute, failure);
  if (failure) resolved = absolute.lexically_normal();
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const std::string& inner = path.native();
  const std::string& outer = folder.native();
  return !outer.empty() && inner.starts_with(outer) &&
         (inner.size() == outer.size() || inner[outer.size()] == '/' || outer.back() == '/');
}

std::string file_stamp(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return std::to_string(status.st_size) + "@" + std::to_string(status.st_mtim.tv_sec) + "." +
         std::to_string(status.st_mtim.tv_nsec);
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string pattern = (parent / "flakecov-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw file_error("make a temporary folder in", parent);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

FileLock::FileLock(const fs::path& path) : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644)) {
  if (descriptor_ < 0) throw file_error("open", path);
  if (flock(descriptor_, LOCK_EX) != 0) {
    close(descriptor_);
    throw file_error("lock", path);
  }
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace flakecov
