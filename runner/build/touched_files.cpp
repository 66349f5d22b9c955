#include "runner/build/touched_files.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace flakecov {
namespace {

uint64_t nanoseconds_of(const statx_timestamp& time) { return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec; }

struct statx status_of(const char* path) {
  struct statx status{};
  statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_ATIME | STATX_CTIME | STATX_BTIME, &status);
  return status;
}

}  // namespace

uint64_t file_system_time(const fs::path& mark) {
  write_file(mark, "");
  return nanoseconds_of(status_of(mark.c_str()).stx_ctime);
}

std::map<std::string, TouchedFile> files_touched_since(uint64_t time, const std::set<std::string>& paths,
                                                       const std::set<std::string>& written) {
  std::map<std::string, TouchedFile> touched;
  for (const std::string& path : paths) {
    const struct statx status = status_of(path.c_str());
    const TouchedFile file{nanoseconds_of(status.stx_ctime), nanoseconds_of(status.stx_btime) > time,
                           S_ISREG(status.stx_mode) ? nanoseconds_of(status.stx_atime) : 0};
    if (written.contains(path) || (S_ISDIR(status.stx_mode) ? file.is_new : file.changed > time)) touched[path] = file;
  }
  return touched;
}

uint64_t change_time_of(const std::string& path) {
  const struct statx status = status_of(path.c_str());
  return S_ISREG(status.stx_mode) ? nanoseconds_of(status.stx_ctime) : 0;
}

std::optional<bool> was_born_since(const std::string& path, uint64_t time) {
  const struct statx status = status_of(path.c_str());
  if ((status.stx_mask & STATX_BTIME) == 0) return std::nullopt;
  return nanoseconds_of(status.stx_btime) + longest_tick >= time;
}

}  // namespace flakecov
