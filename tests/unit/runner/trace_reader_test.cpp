#include "runner/suite/trace_reader.h"

#include <gmock/gmock.h>

#include <random>

#include "runtime/flakecov.h"
#include "runtime/trace_format.h"

namespace flakecov {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Writes what the runtime would.
class TraceBytes {
 public:
  static constexpr uint32_t slot_count = 8;

  TraceBytes& record(flakecov_record_kind kind, int detail, uint32_t value, std::string contents) {
    contents.resize((contents.size() + 7) / 8 * 8);
    const auto words = static_cast<uint16_t>(1 + contents.size() / 8);
    records_ +=
        bytes_of(flakecov_record{words, static_cast<uint8_t>(kind), static_cast<uint8_t>(detail), value}) + contents;
    count_ += kind != FLAKECOV_RECORD_UNFINISHED ? 1 : 0;
    return *this;
  }

  TraceBytes& mark(flakecov_event event, const std::string& text = "", int number = 0, uint32_t run = 1) {
    return record(FLAKECOV_RECORD_MARK, event, run, bytes_of(flakecov_mark_head{0, number}) + text + '\0' + '\0');
  }

  // `delay` is how far the log grew while the slot was being cleared; with none, its process died first.
  TraceBytes& hit(uint16_t slot, std::optional<uint32_t> delay = 0) {
    const size_t end = sizeof(flakecov_header) + records_.size() + 16;
    return record(FLAKECOV_RECORD_HITS, 3, delay ? end + *delay : 0, bytes_of(slot));
  }

  TraceBytes& hole() {
    records_.append(24, '\0');
    return *this;
  }

  std::string log(flakecov_loss loss = FLAKECOV_LOST_NOTHING) const {
    return bytes_of(flakecov_header{.magic = FLAKECOV_TRACE_MAGIC,
                                    .size = 1 << 20,
                                    .cursor = sizeof(flakecov_header) + records_.size(),
                                    .slot_count = slot_count,
                                    .records = count_,
                                    .loss = loss}) +
           records_;
  }

  Trace parse() const { return parse_trace(log(), table); }

  std::string table = std::string(slot_count, '\0');

 private:
  template <class Plain>
  static std::string bytes_of(const Plain& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }

  std::string records_;
  uint32_t count_ = 0;
};

std::vector<uint32_t> slots_in(const Trace& trace, Span span) {
  std::vector<uint32_t> slots;
  for (size_t at = span.first; at < span.end; ++at) {
    slots.insert(slots.end(), trace.intervals.at(at).slots.begin(), trace.intervals.at(at).slots.end());
  }
  return slots;
}

TraceBytes crashing_run() {
  TraceBytes bytes;
  bytes.hit(0).mark(FLAKECOV_RUN_STARTED, "custom");
  for (const char* name : {"one", "two", "three"}) bytes.mark(FLAKECOV_CASE_SELECTED, name);
  bytes.mark(FLAKECOV_SUITE_STARTED).hit(1).mark(FLAKECOV_CASE_STARTED, "one").hit(2).mark(FLAKECOV_CASE_FINISHED);
  bytes.mark(FLAKECOV_CASE_STARTED, "two").record(FLAKECOV_RECORD_ACCESS, FLAKECOV_READ, 0, "/data.txt");
  bytes.table[3] = 1;
  return bytes;
}

TEST(TraceReader, GivesEachCaseItsOwnHits) {
  const Trace trace = crashing_run().parse();
  EXPECT_EQ(trace.damage, "");
  const auto& cases = trace.processes.at(0).cases;
  ASSERT_EQ(cases.size(), 3);
  EXPECT_THAT(trace.intervals[0].slots, ElementsAre(0));
  EXPECT_THAT(slots_in(trace, cases[0].span), ElementsAre(2));
  EXPECT_THAT(slots_in(trace, cases[1].suite_setup), ElementsAre(1));
  EXPECT_THAT(slots_in(trace, cases[1].span), ElementsAre(3));
  EXPECT_EQ(cases[1].outcome, Outcome::crashed);
  EXPECT_EQ(cases[2].outcome, Outcome::not_run);
}

TEST(TraceReader, AHitClearedDuringAnotherProcesssCaseCountsForIt) {
  for (const std::optional<uint32_t> delay : {std::optional<uint32_t>(32), std::optional<uint32_t>()}) {
    TraceBytes bytes;
    bytes.mark(FLAKECOV_RUN_STARTED).hit(5, delay).mark(FLAKECOV_CASE_STARTED, "a").mark(FLAKECOV_CASE_FINISHED);
    const Trace trace = bytes.parse();
    EXPECT_THAT(slots_in(trace, trace.processes.at(0).cases.at(0).span), ElementsAre(5));
    EXPECT_EQ(trace.intervals.back().slots.empty(), delay.has_value());
  }
}

TEST(TraceReader, StepsOverWhatAKilledWriterLeft) {
  const Trace trace = TraceBytes().hole().record(FLAKECOV_RECORD_UNFINISHED, 9, 9, "half a rec").hit(4).parse();
  EXPECT_EQ(trace.damage, "");
  EXPECT_THAT(trace.intervals.at(0).slots, ElementsAre(4));
}

TEST(TraceReader, TellsNamesakesFromRepeats) {
  TraceBytes bytes;
  bytes.mark(FLAKECOV_RUN_STARTED);
  for (const int line : {3, 9, 3}) bytes.mark(FLAKECOV_CASE_STARTED, "a", line).mark(FLAKECOV_CASE_FINISHED);
  const Trace trace = bytes.parse();
  Words names;
  for (const CaseRun& test : trace.processes.at(0).cases) names.push_back(test.name);
  EXPECT_THAT(names, ElementsAre("a", "a #2", "a"));
}

TEST(TraceReader, NamesTheProgramsThatNoWatcherJoined) {
  TraceBytes bytes;
  bytes.record(FLAKECOV_RECORD_LAUNCH, 0, 10, "/dynamic").record(FLAKECOV_RECORD_WATCHED, 0, 10, "/dynamic");
  bytes.record(FLAKECOV_RECORD_LAUNCH, 0, 0, "/missing").record(FLAKECOV_RECORD_LAUNCH, 0, 10, "/static");
  EXPECT_THAT(bytes.parse().unwatched_programs, ElementsAre("/static"));
}

TEST(TraceReader, ReportsEveryKindOfLoss) {
  const TraceBytes bytes = crashing_run();
  const std::string log = bytes.log();
  EXPECT_THAT(parse_trace(bytes.log(FLAKECOV_LOST_LOG_FULL), bytes.table).damage, testing::HasSubstr("full"));
  EXPECT_NE(parse_trace(log, "garbage!").damage, "");
  EXPECT_NE(read_trace("/no/such/trace").damage, "");
  for (size_t size = 0; size < log.size(); ++size) {
    EXPECT_NE(parse_trace(log.substr(0, size), bytes.table).damage, "") << size;
  }
  std::string erased = log;
  erased.replace(sizeof(flakecov_header), 16, 16, '\0');
  EXPECT_NE(parse_trace(erased, bytes.table).damage, "");
}

TEST(TraceReader, AnyBytesGiveSpansAndSlotsWithinBounds) {
  const TraceBytes bytes = crashing_run();
  std::mt19937 random(7);
  for (int round = 0; round < 3000; ++round) {
    std::string log = bytes.log();
    for (int flips = 1 + round % 5; flips > 0; --flips) log[random() % log.size()] = static_cast<char>(random() % 12);
    const Trace trace = parse_trace(log, bytes.table);
    ASSERT_THAT(trace.intervals, testing::Not(IsEmpty()));
    ASSERT_THAT(slots_in(trace, {0, trace.intervals.size()}), testing::Each(testing::Lt(TraceBytes::slot_count)));
    for (const FrameworkProcess& process : trace.processes) {
      for (const CaseRun& test : process.cases) {
        ASSERT_LE(test.span.first, test.span.end);
        ASSERT_LE(std::max(test.span.end, test.suite_setup.end), trace.intervals.size());
      }
    }
  }
}

}  // namespace
}  // namespace flakecov
