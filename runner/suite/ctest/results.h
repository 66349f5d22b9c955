// Follows CTest's lines, such as " 3/15 Test  #2: name .......***Timeout   0.20 sec". They are the only account that
// survives an interrupt, and that tells a timeout from a crash. A name or an expression may break one into several.
#pragma once

#include "runner/suite/ctest/listing.h"

namespace flakecov {

// One test of the shadow folder.
struct ShadowTest {
  const CTestEntry* entry = nullptr;
  Invocation invocation;
  fs::path files;
  std::string status;  // as CTest printed it; empty until it has
  std::string remark;
  double seconds = 0;
};

class CTestLines {
 public:
  CTestLines(std::vector<ShadowTest*> numbered, Progress& progress)
      : numbered_(std::move(numbered)), progress_(progress) {}

  void add(std::string_view line);

 private:
  bool start(std::string_view& line);
  void finish();

  std::vector<ShadowTest*> numbered_;
  Progress& progress_;
  ShadowTest* current_ = nullptr;
  std::string text_;
  std::string remark_;
  size_t finished_ = 0;
};

// What the launcher recorded, as CTest judged it.
Execution collect_execution(const ShadowTest& shadow);

}  // namespace flakecov
