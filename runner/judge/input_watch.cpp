#include "runner/judge/input_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

namespace flakecov {

InputWatch::InputWatch(const BuiltProject& project) : descriptor_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  for (const ChangedInput& input : project.inputs) {
    std::error_code ignored;
    if (input.status != FileStatus::modified || !fs::is_regular_file(fs::symlink_status(input.path, ignored))) continue;
    const int watch = inotify_add_watch(descriptor_, input.path.c_str(), IN_ALL_EVENTS | IN_ONESHOT);
    if (watch >= 0) watched_.emplace(watch, input.path);
  }
}

InputWatch::~InputWatch() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::set<std::string> InputWatch::unopened() {
  inotify_event event{};  // the events of a watched file carry no name
  while (read(descriptor_, &event, sizeof event) > 0) {
    if ((event.mask & IN_Q_OVERFLOW) != 0) watched_.clear();
    watched_.erase(event.wd);
  }
  std::set<std::string> paths;
  for (const auto& [watch, path] : watched_) paths.insert(path);
  return paths;
}

}  // namespace flakecov
