#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "analyzer/store/database.h"
#include "analyzer/store/run_format.h"
#include "analyzer/store/varint.h"
#include "tests/unit/analyzer/recorded_runs.h"

namespace flakecov::recorded {
namespace {

using testing::HasSubstr;

// No connection is open across a fork, which SQLite forbids.
class StoreFaults : public testing::Test {
 protected:
  static flakecov::Run wide_run(unsigned seed) {
    std::mt19937 random(seed);
    flakecov::Run made = run(std::to_string(seed), {});
    for (int count = 0; count < 100; ++count) made.tests.push_back(result(std::to_string(random()), "FP"));
    return made;
  }

  // The child exits with 0, or with 2 after an Error.
  static pid_t start_child(const std::function<void()>& work) {
    const pid_t child = fork();
    if (child == 0) _exit(error_of(work) == "no error" ? 0 : 2);
    return child;
  }

  static int wait_for(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  size_t count_whole_runs() const {
    const Store store(path_);
    for (const StoredRun& stored : store.runs()) EXPECT_EQ(store.load(stored).tests.size(), 100U);
    return store.runs().size();
  }

  void expect_refusal(const std::string& cause) const {
    const std::string before = read_file(path_);
    EXPECT_THAT(error_of([&] { Store(path_).record(wide_run(9)); }), HasSubstr(cause));
    EXPECT_TRUE(read_file(path_) == before);
    EXPECT_EQ(count_files(), 1);
  }

  long count_files() const { return std::distance(fs::directory_iterator(folder_.path()), {}); }

  TemporaryFolder folder_;
  fs::path path_ = folder_.path() / "history.db";
};

TEST_F(StoreFaults, AForeignFileIsRefusedAndLeftAlone) {
  Database(path_).execute("PRAGMA journal_mode = WAL; CREATE TABLE theirs(x)");
  expect_refusal("not a flakecov store");
  write_file(path_, "x");
  expect_refusal("not a flakecov store");
}

TEST_F(StoreFaults, ANewerStoreIsRefusedAndLeftAlone) {
  Store(path_).record(wide_run(1));
  Database(path_).execute("PRAGMA user_version = 99");
  expect_refusal("newer flakecov");
}

TEST_F(StoreFaults, DamageToAnyPageIsRefusedAndLeftAlone) {
  Store(path_).record(wide_run(1));
  const std::string whole = read_file(path_);
  constexpr size_t page = 4096;
  for (size_t start = page; start < whole.size(); start += page) {
    write_file(path_, std::string(whole).replace(start, page, page, 'x'));
    expect_refusal("damaged");
    write_file(path_, whole.substr(0, start));
    expect_refusal("damaged");
  }
}

TEST_F(StoreFaults, OneFlippedBitInARecordIsFound) {
  {
    Store store(path_);
    flakecov::Run made = wide_run(1);
    made.manifest = store.put_blob("contents too short to be compressed");
    store.record(made);
  }
  std::string bytes = read_file(path_);
  bytes.at(bytes.find("too short")) ^= 1;
  write_file(path_, bytes);
  expect_refusal("checksum");
}

TEST_F(StoreFaults, ATriggerInTheFileNeverRuns) {
  Store(path_).record(wide_run(1));
  Database(path_).execute("CREATE TRIGGER wipe AFTER INSERT ON runs BEGIN DELETE FROM results; END");
  Store(path_).record(wide_run(2));
  EXPECT_EQ(count_whole_runs(), 2U);
}

TEST_F(StoreFaults, DetailsThatNestWithoutEndAreRefused) {
  constexpr char list_of_one = '\x81';
  std::string details;
  put_text(details, std::string(1'000'000, list_of_one));
  flakecov::Run read;
  EXPECT_FALSE(decode_details(details, {}, {}, read));
}

TEST_F(StoreFaults, EightWritersCreateAndFillOneFile) {
  std::vector<pid_t> children(8);
  for (unsigned writer = 0; writer < children.size(); ++writer) {
    children[writer] = start_child([&] {
      for (unsigned round = 0; round < 3; ++round) Store(path_).record(wide_run(writer + round));
    });
  }
  for (const pid_t child : children) EXPECT_EQ(wait_for(child), 0);
  EXPECT_EQ(count_whole_runs(), 24U);
  EXPECT_EQ(count_files(), 1);
}

// Going past a limit on file size kills the child, so each limit stops it at another write.
TEST_F(StoreFaults, AKillOrAFailedWriteAtAnyPointLosesNothing) {
  size_t recorded = 0;
  size_t stopped = 0;
  for (rlim_t limit = 0; recorded < 3; limit += 3000) {
    const int status = wait_for(start_child([&] {
      std::signal(SIGXFSZ, limit % 2000 == 0 ? SIG_IGN : +[](int) { std::raise(SIGKILL); });
      const rlimit bytes{limit, limit};
      setrlimit(RLIMIT_FSIZE, &bytes);
      Store(path_).record(wide_run(limit));
    }));
    ++(status == 0 ? recorded : stopped);
    ASSERT_EQ(count_whole_runs(), recorded) << limit;
  }
  EXPECT_GT(stopped, 10U);
  EXPECT_EQ(count_files(), 1);
}

TEST_F(StoreFaults, AReadOnlyStoreCanBeReadAndSaysWhyItCannotBeWritten) {
  Store(path_).record(wide_run(1));
  fs::permissions(path_, fs::perms(0444));
  fs::permissions(folder_.path(), fs::perms(0755));
  const pid_t child = start_child([&] {
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0 && setuid(nobody) != 0) _exit(3);
    Store store(path_);
    const std::string error = error_of([&] { store.record(wide_run(2)); });
    _exit(store.runs().size() == 1 && error.find("read-only") != std::string::npos ? 0 : 1);
  });
  EXPECT_EQ(wait_for(child), 0);
}

}  // namespace
}  // namespace flakecov::recorded
