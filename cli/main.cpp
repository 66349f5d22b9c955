#include "cli/dispatch.h"
#include "cli/terminal/terminal.h"
#include "support/error.h"
#include "support/process.h"

int main(int argc, char** argv) {
  using namespace flakecov;
  int status = 0;
  try {
    status = dispatch({argv + 1, argv + argc});
  } catch (const std::exception& failure) {
    die_if_interrupted();  // the failure is then only the interrupt's echo
    const auto* foreseen = dynamic_cast<const Error*>(&failure);
    status = static_cast<int>(foreseen != nullptr ? foreseen->status() : ExitStatus::usage);
    const std::string_view message = failure.what();
    const size_t line_end = std::min(message.find('\n'), message.size());
    Terminal terminal(stderr);
    terminal.line({{"flakecov: error: ", Tone::bad}, message.substr(0, line_end)});
    terminal.block("", message.substr(std::min(line_end + 1, message.size())));
  }
  die_if_interrupted();
  return status;
}
