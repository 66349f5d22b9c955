// A static program's file accesses are not traced. The kernel can still tell which edited files nobody opened at all.
#pragma once

#include <map>
#include <set>

#include "runner/build/built_project.h"

namespace flakecov {

class InputWatch {
 public:
  explicit InputWatch(const BuiltProject& project);
  InputWatch(const InputWatch&) = delete;
  InputWatch& operator=(const InputWatch&) = delete;
  ~InputWatch();

  // The modified inputs that no process has opened since the watch began. One that could not be watched is left out.
  std::set<std::string> unopened();

 private:
  int descriptor_;
  std::multimap<int, std::string> watched_;
};

}  // namespace flakecov
