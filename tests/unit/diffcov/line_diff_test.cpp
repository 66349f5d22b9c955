#include "diffcov/line_diff.h"

#include <gtest/gtest.h>

#include <random>

#include "support/text.h"

namespace flakecov {
namespace {

std::string hunks_of(std::string_view base, std::string_view head) {
  std::ostringstream text;
  for (const Hunk& hunk : diff_lines(base, head)) {
    text << hunk.base_start << "+" << hunk.base_count << ">" << hunk.head_start << "+" << hunk.head_count << ";";
  }
  return text.str();
}

TEST(LineDiff, AGapStartsAtTheLineAfterIt) {
  EXPECT_EQ(hunks_of("a\nc\n", "a\nb\nc\n"), "2+0>2+1;");
  EXPECT_EQ(hunks_of("a\nb\nc\n", "b\nc\n"), "1+1>1+0;");
  EXPECT_EQ(hunks_of({}, "a\n"), "1+0>1+1;");
  EXPECT_EQ(hunks_of("a\n", "a\n"), "");
}

TEST(LineDiff, BinaryBytesAreText) { EXPECT_EQ(hunks_of({"a\0\nb\n", 5}, {"a\0\nc\n", 5}), "2+1>2+1;"); }

TEST(LineDiff, HunksTurnTheBaseIntoTheHead) {
  std::mt19937 random(1);
  const auto lines = [&] {
    Words words(random() % 12);
    for (std::string& word : words) word = std::to_string(random() % 4) + "\n";
    return words;
  };
  for (int round = 0; round < 500; ++round) {
    Words base = lines();
    const Words head = lines();
    for (const Hunk& hunk : diff_lines(join(base, ""), join(head, ""))) {
      const auto place = base.begin() + (hunk.head_start - 1);
      const auto source = head.begin() + (hunk.head_start - 1);
      base.insert(base.erase(place, place + hunk.base_count), source, source + hunk.head_count);
    }
    ASSERT_EQ(base, head);
  }
}

TEST(LineDiff, UnifiedDiffHasContextAndMarksAMissingNewline) {
  EXPECT_EQ(unified_diff("a\nb\n", "a\nc"), "@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n");
  EXPECT_EQ(unified_diff("a\n", "a\n"), "");
}

}  // namespace
}  // namespace flakecov
