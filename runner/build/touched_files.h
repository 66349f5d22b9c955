// Traces miss what static programs, sanitizers and valgrind write. The times that the kernel keeps of each file do not.
#pragma once

#include "runner/build/built_project.h"

namespace flakecov {

// A file's time is that of the last tick of the kernel's clock.
inline constexpr uint64_t longest_tick = 10'000'000;

// The time by the clock that stamps files there, which may be coarse or another machine's. It writes the file `mark`.
uint64_t file_system_time(const fs::path& mark);

// Those of `paths` that have changed after that time or are among `written`, but for folders that were there before.
std::map<std::string, TouchedFile> files_touched_since(uint64_t time, const std::set<std::string>& paths,
                                                       const std::set<std::string>& written);

// When a regular file last changed; 0 for anything else.
uint64_t change_time_of(const std::string& path);

// `time` is of the real-time clock. The file system's may lag it by a tick, so a file born just before counts too.
// Empty if the file is gone, or its file system keeps no times of birth.
std::optional<bool> was_born_since(const std::string& path, uint64_t time);

}  // namespace flakecov
