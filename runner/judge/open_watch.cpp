#include "runner/judge/open_watch.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace flakecov {

fs::path folder_altered_by(const ChangedInput& input) {
  if (input.status == FileStatus::modified || input.derived) return {};
  fs::path folder = fs::path(input.path).parent_path();
  for (std::error_code missing; !fs::exists(folder, missing) && folder.has_relative_path();)
    folder = folder.parent_path();
  return folder;
}

bool KernelOpens::may_have_opened(uint64_t test, const std::string& path) const {
  const auto file = files.find(path);
  return file == files.end() || std::ranges::any_of(file->second.running, [&](const std::set<uint64_t>& running) {
           return running.contains(test) || !tests.contains(test);
         });
}

void OpenWatch::watch(const std::string& path) {
  if (descriptor_ < 0) descriptor_ = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  // Closes keep the kernel from folding two opens into one event.
  const int number = inotify_add_watch(descriptor_, path.c_str(), IN_OPEN | IN_CLOSE);
  if (number >= 0 && opens_.files.try_emplace(path).second) watched_.emplace(number, path);
}

OpenWatch::OpenWatch(const BuiltProject& project, fs::path running_folder)
    : running_folder_(std::move(running_folder)) {
  for (const ChangedInput& input : project.inputs) {
    std::error_code ignored;
    if (fs::is_regular_file(fs::symlink_status(input.path, ignored))) watch(input.path);
    if (const fs::path folder = folder_altered_by(input); !folder.empty()) watch(folder);
  }
  if (watched_.empty()) return;
  if (std::error_code ignored; fs::create_directory(running_folder_, ignored)) {
    running_watch_ = inotify_add_watch(descriptor_, running_folder_.c_str(), IN_CREATE | IN_DELETE);
  }
  stop_descriptor_ = eventfd(0, EFD_CLOEXEC);
  if (stop_descriptor_ < 0) return;
  reader_ = std::thread([this] {
    std::array<pollfd, 2> sources{{{stop_descriptor_, POLLIN, 0}, {descriptor_, POLLIN, 0}}};
    // Events are left to gather, so that a test is not slowed by waking us at each.
    constexpr int gather_ms = 5;
    while (poll(sources.data(), 2, -1) < 0 || poll(sources.data(), 1, gather_ms) <= 0) read_events();
  });
}

OpenWatch::~OpenWatch() {
  stop();
  for (const int descriptor : {descriptor_, stop_descriptor_}) {
    if (descriptor >= 0) close(descriptor);
  }
  std::error_code ignored;
  if (running_watch_ >= 0) fs::remove_all(running_folder_, ignored);
}

void OpenWatch::stop() {
  if (!reader_.joinable()) return;
  eventfd_write(stop_descriptor_, 1);
  reader_.join();
}

void OpenWatch::read_events() {
  std::array<char, 1 << 14> bytes;
  for (ssize_t size = 0; (size = read(descriptor_, bytes.data(), bytes.size())) > 0;) {
    inotify_event event{};
    for (const char* at = bytes.data(); at < bytes.data() + size; at += sizeof event + event.len) {
      std::memcpy(&event, at, sizeof event);
      if ((event.mask & IN_Q_OVERFLOW) != 0) {
        watched_.clear();
        opens_.files.clear();
      } else if (event.wd == running_watch_ && event.len > 0) {
        const uint64_t test = std::strtoull(at + sizeof event, nullptr, 10);
        opens_.tests.insert(test);
        (event.mask & IN_CREATE) != 0 ? void(running_.insert(test)) : void(running_.erase(test));
      } else if ((event.mask & IN_OPEN) != 0 && event.len == 0) {
        for (auto [file, end] = watched_.equal_range(event.wd); file != end; ++file) {
          ++opens_.files[file->second].count;
          opens_.files[file->second].running.insert(running_);
        }
      }
    }
  }
}

KernelOpens OpenWatch::finish() {
  stop();
  if (descriptor_ >= 0) read_events();
  return std::move(opens_);
}

}  // namespace flakecov
