// Objects that real compilers make of snippets, with no file on the way.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/process.h"

namespace flakecov {

inline std::string compile_snippet(const std::string& compiler, const std::string& source) {
  const int object = memfd_create("object", MFD_CLOEXEC);
  const std::string path = "/proc/self/fd/" + std::to_string(object);
  const std::string script =
      R"(printf %s "$0" | )" + compiler + " -w -pipe -ffunction-sections -fdata-sections -c - -o " + path;
  const ProcessResult done = run_process({{"sh", "-c", script, source}}, {.shared_descriptor = object});
  EXPECT_TRUE(done.ok()) << done.output;
  std::string bytes = read_file(path);
  close(object);
  return bytes;
}

// The base or the head of a text in which «old|new» marks each edit.
inline std::string side_of(std::string text, bool head) {
  for (size_t start = 0; (start = text.find("«")) != std::string::npos;) {
    const size_t bar = text.find('|', start);
    const size_t end = text.find("»", bar);
    const size_t mark = std::string_view("«").size();
    const std::string kept = head ? text.substr(bar + 1, end - bar - 1) : text.substr(start + mark, bar - start - mark);
    text.replace(start, end + mark - start, kept);
  }
  return text;
}

}  // namespace flakecov
