#pragma once

#include "analyzer/model.h"

namespace flakecov {

struct DiffLine {
  char mark = ' ';  // ' ', '+' or '-'
  int line = 0;     // in the new file; for a removed line, the one that now follows the gap
  std::string text;

  // "+  12 | text"
  std::string numbered() const;
};

// The edit at a change's line, with `context` lines around it. For a change to a whole file, the start of its diff.
// Empty if the line was not edited.
std::vector<DiffLine> diff_excerpt(const std::vector<FileDiff>& diffs, const Change& change, int context,
                                   size_t most_lines);

}  // namespace flakecov
