#include "runner/build/backdating.h"

#include "runner/build/libtool.h"

namespace flakecov {
namespace {

const fs::file_time_type long_ago = std::chrono::file_clock::from_sys(std::chrono::sys_seconds(std::chrono::days(1)));

}  // namespace

Backdating::Backdating(const std::set<std::string>& files, const BuildRecords& records) {
  for (const std::string& file : files) {
    // An archive is rebuilt when its members are.
    if (records.is_output(file) || file.ends_with(".a") || fs::is_symlink(file) || !is_binary_product(file)) continue;
    for (const fs::path& path : with_libtool_files(file)) {
      std::error_code failure;
      const fs::file_time_type time = fs::last_write_time(path, failure);
      if (!failure && time != long_ago) fs::last_write_time(path, long_ago, failure);
      if (!failure) true_times_.try_emplace(path, time);
    }
  }
}

Backdating::~Backdating() {
  for (const auto& [path, time] : true_times_) {
    std::error_code ignored;
    if (fs::last_write_time(path, ignored) == long_ago) fs::last_write_time(path, time, ignored);
  }
}

}  // namespace flakecov
