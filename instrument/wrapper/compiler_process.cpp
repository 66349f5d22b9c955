#include "instrument/wrapper/compiler_process.h"

#include <csignal>
#include <cstdio>

#include "instrument/command/response_file.h"

namespace flakecov {

void print_to(std::FILE* stream, std::string_view text) { std::fwrite(text.data(), 1, text.size(), stream); }

int exit_status_of(const ProcessResult& result) {
  if (result.signal != 0 && pending_interrupt() == 0) {
    std::signal(result.signal, SIG_DFL);
    std::raise(result.signal);
  }
  return result.exit_code;
}

int run_as_given(const CompilerCommand& command, const Environment& environment, bool silently) {
  const ProcessResult result =
      run_process({command.words(), {}, environment}, {.capture = silently ? Capture::errors : Capture::nothing});
  if (!result.ok()) print_to(stderr, result.output);
  return exit_status_of(result);
}

ProcessResult run_compiler(const CompilerCommand& command, const Words& arguments, const Environment& environment,
                           const fs::path& output_file) {
  constexpr size_t long_command = 100'000;
  Words words{command.compiler()};
  std::optional<TemporaryFolder> folder;
  if (join(arguments, " ").size() > long_command) {
    const fs::path file = folder.emplace().path() / "arguments";
    write_file(file, response_file_text(arguments));
    words.push_back("@" + file.string());
  } else {
    append(words, arguments);
  }
  return run_process({words, {}, environment}, {.capture = Capture::errors, .output_file = output_file});
}

}  // namespace flakecov
