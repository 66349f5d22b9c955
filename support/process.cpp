#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "support/error.h"

namespace flakecov {
namespace {

std::atomic<int> interrupt_signal = 0;
std::array<std::atomic<pid_t>, 256> running_children{};

void forward_interrupt(int signal) {
  interrupt_signal = signal;
  for (const auto& child : running_children) {
    if (const pid_t pid = child; pid > 0) kill(pid, signal);
  }
}

void swap_running_child(pid_t from, pid_t to) {
  for (auto& child : running_children) {
    if (pid_t expected = from; child.compare_exchange_strong(expected, to)) return;
  }
}

Words environment_entries(const Environment& changes) {
  Words entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

int spawn(const Command& command, const ProcessOptions& options, int pipe_end, pid_t& pid, int input = -1) {
  const Capture capture = options.capture;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (capture == Capture::both) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (input >= 0) posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  if (capture == Capture::both || capture == Capture::output) {
    posix_spawn_file_actions_adddup2(&actions, pipe_end, STDOUT_FILENO);
  }
  if (capture == Capture::both || capture == Capture::errors) {
    posix_spawn_file_actions_adddup2(&actions, pipe_end, STDERR_FILENO);
  }
  if (!options.output_file.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, options.output_file.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
  }
  if (const int shared = options.shared_descriptor; shared >= 0)
    posix_spawn_file_actions_adddup2(&actions, shared, shared);
  if (!command.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  const Words entries = environment_entries(command.environment);
  const int failure = posix_spawnp(&pid, command.words.at(0).c_str(), &actions, nullptr,
                                   pointers_to(command.words).data(), pointers_to(entries).data());
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

bool has_exited(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

std::string collect_output(int source, pid_t pid, const ProcessOptions& options) {
  constexpr size_t longest_line = 1 << 16;
  constexpr int daemon_check_ms = 50;
  // A pipe holds at most 1 MiB, so whatever comes after these reads was written by a daemon.
  int reads_after_exit = 32;
  std::string output;
  std::string line;
  std::array<char, 1 << 16> chunk;
  while (reads_after_exit > 0) {
    const bool exited = has_exited(pid);
    reads_after_exit -= exited ? 1 : 0;
    pollfd readable{source, POLLIN, 0};
    if (poll(&readable, 1, exited ? 0 : daemon_check_ms) <= 0) continue;
    const ssize_t count = read(source, chunk.data(), chunk.size());
    if (count == 0) break;
    if (count < 0) continue;
    const std::string_view text(chunk.data(), count);
    output += text;
    if (output.size() / 2 > options.output_limit) output.erase(0, output.size() - options.output_limit);
    if (!options.on_line) continue;
    for (const char c : text) {
      if (c == '\n') {
        options.on_line(line);
        line.clear();
      } else if (line.size() < longest_line) {
        line += c;
      }
    }
  }
  if (!line.empty()) options.on_line(line);
  if (output.size() > options.output_limit) output.erase(0, output.size() - options.output_limit);
  return output;
}

}  // namespace

ProcessResult run_process(const Command& command, const ProcessOptions& options) {
  const bool captures = options.capture != Capture::nothing;
  std::array<int, 2> ends{-1, -1};
  if (captures && pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error(std::string("cannot make a pipe: ") + std::strerror(errno));
  }
  pid_t pid = 0;
  const int failure = spawn(command, options, ends[1], pid);
  if (captures) close(ends[1]);

  ProcessResult result;
  if (failure != 0) {
    result = {.exit_code = 127, .output = "cannot run " + command.words[0] + ": " + std::strerror(failure) + "\n"};
  } else {
    swap_running_child(0, pid);
    if (pending_interrupt() != 0) kill(pid, pending_interrupt());
    if (captures) result.output = collect_output(ends[0], pid, options);
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
    swap_running_child(pid, 0);
    result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result.exit_code = result.signal != 0 ? 128 + result.signal : WEXITSTATUS(status);
  }
  if (captures) close(ends[0]);
  return result;
}

pid_t start_process(const Command& command, int input, int output) {
  pid_t pid = 0;
  const int failure = spawn(command, {}, output, pid, input);
  if (failure != 0) throw Error("cannot run " + command.words[0] + ": " + std::strerror(failure));
  return pid;
}

void become(const Words& words) { execvp(words.at(0).c_str(), pointers_to(words).data()); }

void defer_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, forward_interrupt) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

int pending_interrupt() { return interrupt_signal; }

void die_if_interrupted() {
  if (const int signal = pending_interrupt(); signal != 0) {
    std::fflush(nullptr);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<fs::path> find_program(const std::string& name) {
  const Words folders = contains(name, "/") ? Words{""} : split(environment_value("PATH"), ':');
  for (const std::string& folder : folders) {
    fs::path candidate = fs::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace flakecov
