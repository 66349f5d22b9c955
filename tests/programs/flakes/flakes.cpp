#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <clocale>
#include <fstream>
#include <random>
#include <thread>

namespace {

bool one_in(unsigned count) { return std::random_device()() % count == 0; }

void compute_for(long microseconds) {
  const auto used = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
  };
  for (const long end = used() + microseconds; used() < end;) continue;
}

// What someone would pick on this machine, as busy as it now is, for 10 ms of work.
void sleep_long_enough() { usleep(std::stoi(getenv("LONG_ENOUGH_MICROSECONDS"))); }

int precision = 2;

}  // namespace

TEST(Flake, FixedPort) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{AF_INET, htons(std::stoi(getenv("FIXED_PORT"))), {htonl(INADDR_LOOPBACK)}, {}};
  ASSERT_EQ(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  usleep(10000);
  close(listener);
}

TEST(Flake, SharedFile) {
  std::ofstream("scratch") << getpid();
  usleep(10000);
  int found = 0;
  std::ifstream("scratch") >> found;
  EXPECT_EQ(found, getpid());
}

TEST(Flake, Global) { EXPECT_EQ(precision, 2); }
TEST(Steady, Before) { EXPECT_GT(precision, 0); }
TEST(Steady, SetsGlobal) { precision = 5; }
TEST(Steady, After) { EXPECT_LT(precision, 9); }

TEST(Flake, ShortSleep) {
  std::atomic<bool> done = false;
  std::thread worker([&] {
    compute_for(10000);
    done = true;
  });
  sleep_long_enough();
  EXPECT_TRUE(done);
  worker.join();
}

// The case passes, but the program may end while the thread still uses a static object.
TEST(Flake, UnjoinedThread) {
  static struct Journal {
    std::atomic<bool> in_use = true;
    ~Journal() {
      if (in_use) _exit(70);
    }
  } journal;
  std::thread([] {
    compute_for(10000);
    journal.in_use = false;
  }).detach();
  sleep_long_enough();
}

TEST(Flake, Date) {
  const time_t noon = 1'000'036'800;
  EXPECT_EQ(localtime(&noon)->tm_mday, 9);
}

TEST(Flake, RandomMargin) { EXPECT_FALSE(one_in(200)); }

TEST(Flake, Heap) {
  const auto* counters = static_cast<volatile char*>(malloc(1'000'000));
  EXPECT_TRUE(counters[900'000] == 0);
}

TEST(Flake, TwoCores) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  EXPECT_GE(CPU_COUNT(&cores), 2);
}

TEST(Flake, SlowLookup) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
  std::thread([server = ends[1]] {
    char name[64];
    const ssize_t size = read(server, name, sizeof name);
    if (one_in(3)) usleep(2'000'000);
    EXPECT_EQ(write(server, name, size), size);
  }).detach();
  ASSERT_EQ(write(ends[0], "shop.test", 9), 9);
  pollfd answer{ends[0], POLLIN, 0};
  EXPECT_EQ(poll(&answer, 1, 100), 1);
}

TEST(Flake, DecimalPoint) {
  char text[16];
  setlocale(LC_NUMERIC, "");
  snprintf(text, sizeof text, "%.1f", 1.5);
  setlocale(LC_NUMERIC, "C");
  EXPECT_STREQ(text, "1.5");
}

TEST(Flake, Descriptors) {
  int highest = 0;
  for (int count = 0; count < 100 && highest >= 0; ++count) highest = dup(STDOUT_FILENO);
  EXPECT_GT(highest, 0);
  for (int count = 0; count < 100 && highest > 0; ++count) close(highest - count);
}

TEST(Flake, Memory) {
  void* volatile block = malloc(400 << 20);
  EXPECT_NE(block, nullptr);
  free(block);
}
