// Which tests a change adds or edits, as opposed to those that merely run changed code.
#pragma once

#include "runner/judge/observer.h"

namespace flakecov {

// From the start of `line` to the brace that closes the first one, but not into `next_line` (0: none).
std::string_view text_of_case(std::string_view source, int line, int next_line);

class EditedTests {
 public:
  EditedTests(const Repository& repository, const BuiltProject& project, Observer& observer,
              const std::vector<Observation>& observations);

  bool is_new_or_edited(const Observation& test) const;

 private:
  struct Source {
    std::string path;  // absolute
    std::string text;
    std::set<int> case_lines;
  };
  const Source* source_of(const CaseRun& test) const;
  bool has_new_text(const CaseRun& test, const Source& source) const;
  bool is_part_of(const Change& change, const Observation& test) const;

  fs::path root_;
  Observer& observer_;
  std::vector<Source> sources_;  // those that changed
  Words base_texts_;
};

}  // namespace flakecov
