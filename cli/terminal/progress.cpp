#include "cli/terminal/progress.h"

#include "support/secrets.h"

namespace flakecov {

TerminalProgress::~TerminalProgress() { terminal_.transient(""); }

void TerminalProgress::stage(std::string_view title) {
  terminal_.line({{"==> ", Tone::place}, {title, Tone::strong}});
  last_shown_ = Clock::now();
}

void TerminalProgress::status(std::string_view line) {
  // A log gets a sign of life now and then, since CI services end a silent job.
  constexpr std::chrono::seconds log_interval(10);
  if (terminal_.is_interactive()) {
    terminal_.transient("    " + std::string(line));
  } else if (Clock::now() - last_shown_ >= log_interval) {
    terminal_.line({"    ", mask_secrets(std::string(line))});
    last_shown_ = Clock::now();
  }
}

void TerminalProgress::note(std::string_view text) { terminal_.block("    ", text); }

}  // namespace flakecov
