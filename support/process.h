#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>

#include "support/files.h"
#include "support/text.h"

namespace flakecov {

// Changes to the inherited environment. No value means that the variable is removed.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Command {
  Words words;
  fs::path directory;  // empty: the current one
  Environment environment;
};

enum class Capture {
  nothing,  // the child shares our streams
  output,   // standard output
  errors,   // standard error
  both,     // both, interleaved; standard input is empty
};

struct ProcessOptions {
  Capture capture = Capture::both;
  std::function<void(std::string_view)> on_line;  // each captured line, as it arrives
  size_t output_limit = size_t{1} << 30;          // beyond this, only the end is kept
  fs::path output_file;                           // if set, standard output goes there
  int shared_descriptor = -1;                     // if set, the child inherits it
};

struct ProcessResult {
  int exit_code = 0;  // 127 if the program could not be started; 128 + signal if it was killed
  int signal = 0;
  std::string output;

  bool ok() const { return exit_code == 0; }
};

// Runs a program, found on PATH, to its end. It does not wait for daemons that keep the output open.
ProcessResult run_process(const Command& command, const ProcessOptions& options = {});

// Starts a program that writes both streams to `output`, and reads `input` unless that is -1. The caller waits for it.
pid_t start_process(const Command& command, int input, int output);

// Replaces this process, and returns only if the program cannot be started.
void become(const Words& words);

// From this call on, SIGINT, SIGTERM and SIGHUP are passed to the running children and remembered, so that the program
// can tidy up before it calls die_if_interrupted().
void defer_interrupts();
int pending_interrupt();
void die_if_interrupted();

std::string environment_value(const char* name);

// The first executable called `name` on PATH, or `name` itself if it holds a slash.
std::optional<fs::path> find_program(const std::string& name);

}  // namespace flakecov
