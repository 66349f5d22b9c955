#include "runner/stress/starter.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "runner/suite/launch_folder.h"
#include "runner/suite/trace_reader.h"
#include "runtime/fork_protocol.h"
#include "runtime/launch_result.h"
#include "runtime/trace_format.h"
#include "support/error.h"
#include "support/installation.h"

namespace flakecov {
namespace {

constexpr size_t memory_trace_size = 64 << 20;
constexpr flakecov_header empty_header{
    .magic = FLAKECOV_TRACE_MAGIC, .size = memory_trace_size, .cursor = sizeof(flakecov_header)};

void require(bool succeeded, std::string_view action) {
  if (!succeeded) throw Error(fmt::format("cannot {}: {}. Try fewer workers", action, std::strerror(errno)));
}

}  // namespace

void Descriptor::reset(int number) {
  if (number_ >= 0) close(number_);
  number_ = number;
}

MemoryTrace::MemoryTrace() : file_(memfd_create("flakecov-trace", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  // A test that could shorten it would kill us.
  require(file_.get() >= 0 && ftruncate(file_.get(), memory_trace_size) == 0 &&
              fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0,
          "make a trace");
  bytes_ = static_cast<char*>(mmap(nullptr, memory_trace_size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0));
  require(bytes_ != MAP_FAILED, "map a trace");
  std::memcpy(bytes_, &empty_header, sizeof empty_header);
}

MemoryTrace::~MemoryTrace() { munmap(bytes_, memory_trace_size); }

std::string MemoryTrace::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.get()); }

Trace MemoryTrace::take() {
  flakecov_header header{};
  std::memcpy(&header, bytes_, sizeof header);
  const std::string log(bytes_, std::clamp<size_t>(header.cursor, sizeof header, memory_trace_size));
  std::memset(bytes_, 0, log.size());
  std::memcpy(bytes_, &empty_header, sizeof empty_header);
  return parse_trace(log, "");
}

Starter::Starter(const Subject& subject, const Condition& condition, fs::path fork_server)
    : subject_(subject), condition_(condition), fork_server_(std::move(fork_server)) {}

Starter::~Starter() { stop(); }

Execution Starter::run(const Invocation& invocation, Moment end) {
  if (!can_serve(invocation)) start(invocation);
  const Moment started = StressClock::now();
  const Moment limit = seconds_from_now(subject_.test.timeout_seconds);
  if (!fork_server_.empty()) request(invocation.words);
  --forks_left_;
  Execution execution;
  const std::optional<int> status = wait(std::min(limit, end), execution.output);
  execution.seconds = seconds_since(started);
  if (!status) stop();
  read_output(execution.output);
  if (status) apply_wait_status(execution, *status);
  if (execution.exit_code == subject_.skip_status) execution.outcome = Outcome::skipped;
  if (!status && StressClock::now() >= limit && limit < end) {
    execution.outcome = Outcome::timed_out;
    execution.detail = fmt::format("it was stopped after {:g} s", subject_.test.timeout_seconds);
  }
  execution.trace = trace_.take();
  for (FrameworkProcess& process : execution.trace.processes) {
    process.is_root = &process == &execution.trace.processes.front() && process.program == subject_.program;
  }
  settle_unfinished_cases(execution);
  return execution;
}

bool Starter::can_serve(const Invocation& invocation) const {
  return launcher_ != 0 && forks_left_ > 0 && StressClock::now() < retirement_ &&
         invocation.words.size() == served_.words.size() && invocation.assignments == served_.assignments;
}

// The launcher takes every descendant with it when it is stopped, or when we die.
void Starter::start(const Invocation& invocation) {
  // Forks share an address layout, so a server is kept only for as long as that saves a good part of the time.
  constexpr int most_forks = 32;
  constexpr double longest_service = 0.5;
  stop();
  Command command{condition_.wrapper, subject_.test.directory, subject_.environment};
  command.environment.insert(condition_.environment.begin(), condition_.environment.end());
  command.environment[FLAKECOV_TRACE_VARIABLE] = trace_.path();
  command.words.push_back(installed_helper("flakecov-launch"));
  for (const std::string& assignment : invocation.assignments) append(command.words, {"-e", assignment});

  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "make a pipe");
  output_.reset(ends[0]);
  const Descriptor output(ends[1]);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  Descriptor input;
  if (!fork_server_.empty()) {
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0, "make a socket");
    socket_.reset(ends[0]);
    input.reset(ends[1]);
    const auto own = command.environment.find("LD_PRELOAD");
    const std::string others =
        own != command.environment.end() ? own->second.value_or("") : environment_value("LD_PRELOAD");
    append(command.words, {"-e", "LD_PRELOAD=" + fork_server_.string() + (others.empty() ? "" : ":" + others)});
  }
  command.words.emplace_back("--");
  append(command.words, invocation.words);
  launcher_ = start_process(command, input.get(), output.get());
  served_ = invocation;
  forks_left_ = most_forks;
  retirement_ = seconds_from_now(longest_service);
}

// A server that has died is noticed by wait().
void Starter::request(const Words& words) const {
  std::string message(sizeof(uint32_t), '\0');
  for (const std::string& word : words) message.append(word.c_str(), word.size() + 1);
  const auto size = static_cast<uint32_t>(message.size() - sizeof(uint32_t));
  std::memcpy(message.data(), &size, sizeof size);
  send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL);
}

// Frameworks flush after every line. Output is thus left to gather in the pipe, unless there is much of it.
std::optional<int> Starter::wait(Moment end, std::string& output) {
  constexpr int tick_ms = 5;
  bool is_chatty = false;
  while (pending_interrupt() == 0 && StressClock::now() < end) {
    std::array<pollfd, 2> sources{
        {{socket_.get(), POLLIN, 0}, {output_.get(), is_chatty ? short{POLLIN} : short{0}, 0}}};
    poll(sources.data(), sources.size(), tick_ms);
    flakecov_fork_answer answer{};
    if ((sources[0].revents & POLLIN) != 0 && read(socket_.get(), &answer, sizeof answer) == sizeof answer) {
      saw_threads_ = saw_threads_ || answer.started_threads != 0;
      return answer.wait_status;
    }
    int status = 0;
    // The launcher holds both open until it ends.
    const bool has_ended = ((sources[0].revents | sources[1].revents) & POLLHUP) != 0;
    if (waitpid(launcher_, &status, has_ended ? 0 : WNOHANG) == launcher_) {
      launcher_ = 0;
      return status;
    }
    is_chatty = read_output(output) || is_chatty;
  }
  return std::nullopt;
}

// Keeps the head and the tail. Returns whether there was much.
bool Starter::read_output(std::string& output) const {
  constexpr ssize_t much = 1 << 14;
  std::array<char, 1 << 16> chunk;  // all that a pipe holds
  const ssize_t count = read(output_.get(), chunk.data(), chunk.size());
  if (count > 0) output.append(chunk.data(), count);
  if (output.size() > FLAKECOV_OUTPUT_HEAD + 2 * FLAKECOV_OUTPUT_TAIL) {
    output.replace(FLAKECOV_OUTPUT_HEAD, FLAKECOV_OUTPUT_TAIL, "\n[...]\n");
  }
  return count >= much;
}

void Starter::stop() {
  if (launcher_ == 0) return;
  kill(launcher_, SIGTERM);
  while (waitpid(launcher_, nullptr, 0) < 0 && errno == EINTR) continue;
  launcher_ = 0;
}

}  // namespace flakecov
