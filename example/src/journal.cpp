#include "journal.h"

#include <chrono>

Journal::Journal() : writer_(&Journal::write_batches, this) {}

Journal::~Journal() {
  closing_ = true;
  writer_.join();
}

// A batch is written at every tenth of a second of the clock.
void Journal::write_batches() {
  using Tick = std::chrono::duration<long, std::deci>;
  while (!closing_) {
    std::this_thread::sleep_until(std::chrono::ceil<Tick>(std::chrono::steady_clock::now()));
    written_ += queued_.exchange(0);
  }
}
