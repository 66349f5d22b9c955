// Catch2 2. The user's flags may ask for the implementation, which the program already has.
#undef CATCH_CONFIG_MAIN
#undef CATCH_CONFIG_RUNNER
#undef CATCH_CONFIG_ENABLE_BENCHMARKING
#define CATCH_CONFIG_EXTERNAL_INTERFACES
#include FLAKECOV_FRAMEWORK_HEADER
#include "catch2.h"

// Catch::Benchmark::Detail::normal_cdf, which exists only where the implementation was compiled with benchmarks.
extern "C" __attribute__((weak)) double _ZN5Catch9Benchmark6Detail10normal_cdfEd(double);

namespace {

FLAKECOV_FRAMEWORK("catch2-2");

class Listener final : public Catch::IStreamingReporter {
 public:
  explicit Listener(const Catch::ReporterConfig& config) : config_(config.fullConfig()) {
    if (_ZN5Catch9Benchmark6Detail10normal_cdfEd != nullptr) add_benchmark_events();
  }

  Catch::ReporterPreferences getPreferences() const override { return {}; }
  void noMatchingTestCases(const std::string&) override {}
  void testGroupStarting(const Catch::GroupInfo&) override {}
  void sectionStarting(const Catch::SectionInfo&) override {}
  void assertionStarting(const Catch::AssertionInfo&) override {}
  void sectionEnded(const Catch::SectionStats&) override {}
  void testGroupEnded(const Catch::TestGroupStats&) override {}
  void skipTest(const Catch::TestCaseInfo&) override {}

  void testRunStarting(const Catch::TestRunInfo&) override {
    mark(FLAKECOV_RUN_STARTED, framework_name);
    for (const auto& test : Catch::filterTests(Catch::getAllTestCasesSorted(*config_), config_->testSpec(), *config_)) {
      mark(FLAKECOV_CASE_SELECTED, test.name.c_str());
    }
    mark(FLAKECOV_SELECTION_FINISHED);
  }

  void testCaseStarting(const Catch::TestCaseInfo& test) override { case_.start(test); }

  bool assertionEnded(const Catch::AssertionStats& stats) override {
    case_.note(stats.assertionResult);
    return true;
  }

  void testCaseEnded(const Catch::TestCaseStats& stats) override { case_.finish(stats.totals, false); }
  void testRunEnded(const Catch::TestRunStats&) override { case_.finish_run(); }

 private:
  virtual void end_of_table() {}

  static void ignore_event() {}

  // In the Itanium ABI, a pointer to a virtual function starts with its offset in the table, plus at most 1.
  template <class Member>
  static size_t index_of(Member member) {
    size_t offset;
    __builtin_memcpy(&offset, &member, sizeof offset);
    return offset / sizeof(void*);
  }

  // CATCH_CONFIG_ENABLE_BENCHMARKING puts four more virtual functions into the middle of the interface. Projects define
  // it in the file that holds main, where no flag shows it, so this object gets a table of that shape at run time.
  void add_benchmark_events() {
    constexpr size_t prefix = 2;  // the offset to the top, and the type
    static void* widened[64];
    void** table;
    __builtin_memcpy(static_cast<void*>(&table), static_cast<void*>(this), sizeof table);
    void** to = widened;
    for (void** from = table - prefix; from <= table + index_of(&Listener::end_of_table); ++from) {
      if (from == table + index_of(&Listener::assertionStarting)) {
        for (int added = 0; added < 4; ++added) *to++ = reinterpret_cast<void*>(&ignore_event);
      }
      *to++ = *from;
    }
    table = widened + prefix;
    __builtin_memcpy(static_cast<void*>(this), static_cast<void*>(&table), sizeof table);
  }

  Catch::IConfigPtr config_;
  CatchCase case_;
};

const bool registered = is_traced() && (Catch::ListenerRegistrar<Listener>(), true);

}  // namespace
