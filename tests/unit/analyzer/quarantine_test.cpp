#include "analyzer/history/quarantine.h"

#include "support/text.h"
#include "tests/unit/analyzer/recorded_runs.h"

namespace flakecov::recorded {
namespace {

class QuarantineFile : public testing::Test {
 protected:
  std::string refusal(const std::string& text) const {
    write_file(file_, text);
    return error_of([&] { read_quarantine(file_); });
  }

  TemporaryFolder folder_;
  fs::path file_ = folder_.path() / quarantine_file_name;
};

TEST_F(QuarantineFile, AnyTextComesBackAsItWasGiven) {
  const QuarantineEntry entry{{"bin/a", "\"]]\n[[quarantine]] \\ caf\xC3\xA9"}, "it's '''odd'''", "ana", "2030-01-31"};
  add_to_quarantine(file_, entry);
  add_to_quarantine(file_, entry);
  const auto entries = read_quarantine(file_);
  ASSERT_EQ(entries.size(), 1U);
  EXPECT_EQ(entries[0].test, entry.test);
  EXPECT_EQ(entries[0].describe(), entry.describe());
}

TEST_F(QuarantineFile, EditsKeepCommentsAndLineEndings) {
  const std::string kept =
      "\xEF\xBB\xBF# ours\r\n[[quarantine]]\r\ntest = 'a' # why\r\nreason = 'r'\r\nowner = 'o'\r\nexpires = "
      "'2030-01-31'\r\n\r\n";
  write_file(file_, kept);
  add_to_quarantine(file_, {{"", "b"}, "r", "o", "2030-01-31"});
  EXPECT_EQ(read_quarantine(file_).size(), 2U);
  EXPECT_FALSE(contains(replace_all(read_file(file_), "\r\n", ""), "\n"));
  EXPECT_TRUE(remove_from_quarantine(file_, {"", "b"}));
  EXPECT_FALSE(remove_from_quarantine(file_, {"", "b"}));
  EXPECT_EQ(read_file(file_), kept);
}

TEST_F(QuarantineFile, AMistakeIsNamedWithItsLine) {
  EXPECT_THAT(refusal("\n[[quarantine]]\ntest = 'a'\n"), testing::HasSubstr(":2: an entry needs"));
  EXPECT_THAT(refusal("[[quarantine]]\nexpires = 'soon'\n"), testing::HasSubstr(":2: `expires` must be a date"));
  EXPECT_THAT(refusal("[[quarantine]]\nowmer = 'o'\n"), testing::HasSubstr(":2: `owmer`"));
  EXPECT_THAT(refusal("[quarantine]\n"), testing::HasSubstr(":1: each entry"));
  EXPECT_THAT(refusal("[[quarantine]]\n<<<<<<< HEAD\n"), testing::HasSubstr(":2: "));
}

TEST_F(QuarantineFile, AFilePastTheLimitsIsRefusedAndNeverWritten) {
  EXPECT_THAT(refusal(std::string((1 << 20) + 1, '#')), testing::HasSubstr("at most 1024 KiB"));
  EXPECT_THAT(refusal(replace_all(std::string(100'000, 'a'), "a", "a.") + "a = 1"), testing::HasSubstr("dots"));

  const std::string full = std::string((1 << 20) - 1, '#') + "\n";
  write_file(file_, full);
  EXPECT_TRUE(read_quarantine(file_).empty());
  EXPECT_THROW(add_to_quarantine(file_, {{"", "b"}, "r", "o", "2030-01-31"}), Error);
  EXPECT_EQ(read_file(file_).size(), full.size());
}

TEST(Quarantine, AnEntryWithAProgramHoldsForThatOneAlone) {
  const std::vector<QuarantineEntry> entries = {{{"one", "a"}, "r", "o", "2030-01-31"}};
  EXPECT_NE(find_quarantine(entries, {"one", "a"}, some_monday), nullptr);
  EXPECT_EQ(find_quarantine(entries, {"two", "a"}, some_monday), nullptr);
}

}  // namespace
}  // namespace flakecov::recorded
