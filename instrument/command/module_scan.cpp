#include "instrument/command/module_scan.h"

#include <cctype>

#include "support/process.h"

namespace flakecov {
namespace {

bool is_part_of_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// Both keywords are ordinary names, unless they start a declaration and one of a few tokens follows.
bool is_module_directive(std::string_view before, std::string_view after) {
  if (!after.empty() && is_part_of_name(after.front())) return false;
  after.remove_prefix(std::min(after.find_first_not_of(" \t\r\n"), after.size()));
  if (after.empty() || after.starts_with("::")) return false;
  const bool starts_name = is_part_of_name(after.front()) || static_cast<unsigned char>(after.front()) >= 0x80;
  if (!starts_name && !contains("<\":;", after.substr(0, 1))) return false;
  before = before.substr(0, before.find_last_not_of(" \t") + 1);
  return before.empty() || contains("\n;{}", before.substr(before.size() - 1)) || before.ends_with("export") ||
         before.ends_with("#pragma clang module");
}

}  // namespace

bool mentions_module(std::string_view text) {
  for (const std::string_view keyword : {"module", "import"}) {
    for (size_t at = text.find(keyword); at != std::string::npos; at = text.find(keyword, at + 1)) {
      if (is_module_directive(text.substr(0, at), text.substr(at + keyword.size()))) return true;
    }
  }
  return false;
}

bool scan_for_modules(const CompilerCommand& command, const Unit& unit) {
  const TemporaryFolder folder;
  const fs::path output = folder.path() / "preprocessed";
  Words words{command.compiler(), "-E", "-w"};
  append(words, without_precompiled_header);
  append(words, command.arguments_for(unit));
  return !run_process({words}, {.capture = Capture::errors, .output_file = output}).ok() ||
         mentions_module(read_file(output));
}

}  // namespace flakecov
