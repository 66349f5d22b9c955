#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "analyzer/history/calendar.h"
#include "analyzer/history/metrics.h"
#include "analyzer/reports/json_text.h"
#include "cli/options/common_options.h"
#include "cli/places.h"
#include "cli/subcommand.h"
#include "support/error.h"
#include "support/process.h"

namespace flakecov {
namespace {

class QuarantineCommand : public Subcommand {
  CommandHelp help() const override {
    return {"Stop a test from blocking, for a stated reason and time",
            "The entries are in flakecov-quarantine.toml, to be committed and reviewed with the code. A quarantined "
            "test still runs and is recorded. It blocks again when its entry expires.",
            {{"flakecov quarantine add Net.Reconnects --reason 'races with the listener' --owner ana --expires 14d",
              "Quarantine a test for two weeks"},
             {"flakecov quarantine remove Net.Reconnects", "Let it block again"}}};
  }

  void declare(Options& options) override {
    options.add("action", action_, "ACTION", "What to do").positional().required().one_of({"add", "remove", "list"});
    options.add("name", entry_.test.name, "TEST", "The test's name, as reports show it").positional();
    options.add("program", entry_.test.program, "PATH", "Only the test of that name in this program")
        .command_line_only();
    options.add("reason", entry_.reason, "TEXT", "Why (default: how often it failed lately)").command_line_only();
    options.add("owner", entry_.owner, "NAME", "Who will mend it (default: git's user.email)").command_line_only();
    options.add("expires", expires_, "DATE", "Its last day, as 2030-01-31 or as 14d from now (default: 30d)")
        .command_line_only();
    add_json_option(options, json_);
  }

  int run(Terminal& terminal) override {
    if ((action_ == "list") != entry_.test.name.empty()) {
      throw Error("usage: flakecov quarantine add TEST, flakecov quarantine remove TEST, or flakecov quarantine list");
    }
    if (action_ == "add") add(terminal);
    if (action_ == "remove") remove(terminal);
    const std::vector<QuarantineEntry> entries = read_quarantine(file());
    if (action_ == "list") list(entries, terminal);
    if (!json_.empty()) write_output(json_, json_text(report(entries)));
    return 0;
  }

  void add(Terminal& terminal) {
    entry_.expires = last_day();
    const Store store = read_store(settings);
    if (trim(entry_.reason).empty()) entry_.reason = reason_from_history(store);
    if (trim(entry_.owner).empty()) entry_.owner = default_owner();
    add_to_quarantine(file(), entry_);
    terminal.line({"Quarantined ", {entry_.test.name, Tone::strong}, ": ", entry_.describe()});
    terminal.line({"Commit ", {quarantine_file_name, Tone::place}, " for this to hold in CI."});
    if (entry_.has_expired(now_))
      terminal.line({{"note: ", Tone::warning}, "that day is past, so the test still blocks"});
    const std::vector<TestId> known = store.tests();
    if (!known.empty() && std::ranges::count(known, entry_.test.name, &TestId::name) == 0) {
      terminal.line({{"note: ", Tone::warning}, "the history has no test of this name; check its spelling"});
    }
  }

  void remove(Terminal& terminal) const {
    if (!remove_from_quarantine(file(), entry_.test)) {
      throw Error(entry_.test.name + " is not in quarantine, or needs --program. See: flakecov quarantine list");
    }
    terminal.line({{entry_.test.name, Tone::strong}, " can block again."});
  }

  void list(const std::vector<QuarantineEntry>& entries, Terminal& terminal) const {
    if (entries.empty()) terminal.line({"No test is in quarantine."});
    for (const QuarantineEntry& entry : entries) {
      terminal.line({{entry.has_expired(now_) ? "EXPIRED " : "", Tone::bad},
                     {entry.test.name, Tone::strong},
                     entry.test.program.empty() ? "" : " (" + entry.test.program + ")",
                     ": ",
                     entry.describe()});
    }
  }

  Json report(const std::vector<QuarantineEntry>& entries) const {
    Json tests = Json::array();
    for (const QuarantineEntry& entry : entries) {
      tests.push_back({{"name", entry.test.name},
                       {"program", entry.test.program},
                       {"reason", entry.reason},
                       {"owner", entry.owner},
                       {"expires", entry.expires},
                       {"expired", entry.has_expired(now_)}});
    }
    return {{"tests", tests}};
  }

  std::string last_day() const {
    const auto days = expires_.ends_with('d') ? parse_integer(expires_.substr(0, expires_.size() - 1)) : std::nullopt;
    const auto time = days ? std::optional(now_ + *days * seconds_per_day) : parse_time(expires_ + "T00Z");
    if (!time)
      throw Error("--expires: expected a date such as 2030-01-31, or days such as 14d, not '" + expires_ + "'");
    return format_date(*time);
  }

  std::string reason_from_history(const Store& store) const {
    constexpr int days = 30;
    for (const TestMetrics& test : compute_stats(Timeline(store), {}, {}, days, now_).tests) {
      if (test.id.name != entry_.test.name || !test.last_failure) continue;
      return fmt::format("failed in {} of {} runs in {} days", test.flakes() + test.broken, test.runs, days);
    }
    throw Error("give --reason: the history has no recent failure of " + entry_.test.name);
  }

  std::string default_owner() const {
    const ProcessResult git =
        run_process({{"git", "config", "user.email"}, settings.root}, {.capture = Capture::output});
    const std::string owner = git.ok() ? std::string(trim(git.output)) : environment_value("USER");
    if (owner.empty()) throw Error("give --owner: git has no user.email");
    return owner;
  }

  fs::path file() const { return settings.root / quarantine_file_name; }

  const int64_t now_ = std::time(nullptr);
  std::string action_;
  QuarantineEntry entry_;
  std::string expires_ = "30d";
  fs::path json_;
};

}  // namespace

std::unique_ptr<Subcommand> make_quarantine_command() { return std::make_unique<QuarantineCommand>(); }

}  // namespace flakecov
