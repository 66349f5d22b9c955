#include "instrument/pass/pass.h"

#include <gmock/gmock.h>
#include <llvm/Support/MemoryBuffer.h>

#include <numeric>
#include <random>

#include "tests/unit/instrument/snippets.h"

namespace flakecov {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

// Stands in for a header of the standard library, whose bodies the short parse leaves out.
constexpr const char* library = "namespace std { template <class F> int call(F f) { return f(0); } }\n";

// Compares the sides of a snippet, in which «old|new» marks each edit.
PassResult compare(const std::string& snippet, PassRequest request = {.has_floor = true}) {
  const auto disk = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  EXPECT_FALSE(disk->setCurrentWorkingDirectory("/project"));
  for (const auto& [path, text] : {std::pair<const char*, std::string>{"/project/a.cpp", side_of(snippet, true)},
                                   {"/copies/a.cpp", side_of(snippet, false)},
                                   {"/usr/include/c++/library", library}}) {
    disk->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text));
  }
  const Session session{.root = "/project", .build_dir = "/project/build", .changed = {{"/project/a.cpp", {}}}};
  const BaseFiles files(session, {{"/project/a.cpp", "/copies/a.cpp"}}, disk);
  request.base = request.head = Unit{.source = "/project/a.cpp", .language = "c++", .inputs = {"/project/a.cpp"}};
  const RealCompiler compiler{.include_folders = {"/usr/include/c++"},
                              .macros = {{"__cplusplus", "202002L"}, {"__clang__", "1"}}};
  const auto slots_for = [](const Words& owners) {
    std::vector<uint32_t> slots(owners.size());
    std::iota(slots.begin(), slots.end(), 0);
    return slots;
  };
  PassResult result = compare_with_base(request, {session, files, compiler, nullptr, slots_for});
  EXPECT_THAT(result.findings.doubts, IsEmpty()) << result.findings.doubts.begin()->reason;
  return result;
}

std::set<int> probed_lines(const PassResult& result) {
  std::set<int> lines;
  for (const Probe& probe : result.findings.probes) lines.insert(probe.line);
  return lines;
}

TEST(Pass, ProbesOnlyTheBranchThatChanged) {
  EXPECT_THAT(probed_lines(compare("int f(int n) {\n  if (n)\n    return «1|2»;\n  return 0;\n}\n")), ElementsAre(3));
}

TEST(Pass, LeavesCommentsAndUnusedDeclarationsAlone) {
  const PassResult result = compare("«|// Unused.\nint g(long);\n»int f() {\n  return 0;\n}\n");
  EXPECT_THAT(result.insertions, IsEmpty());
  EXPECT_THAT(result.findings.exported, IsEmpty());
}

TEST(Pass, ProbesTheUsersOfATableAndTellsOtherUnitsOfIt) {
  const PassResult result =
      compare("int table[] = {«1|2»};\nint f(int n) {\n  if (n)\n    return *table;\n  return 0;\n}\n");
  EXPECT_THAT(probed_lines(result), ElementsAre(4));
  ASSERT_THAT(result.findings.exported, ElementsAre(Key("table")));
  EXPECT_FALSE(result.findings.exported.at("table").is_probed);
}

TEST(Pass, TellsOtherCopiesOfAnInlineFunctionThatItIsProbed) {
  const PassResult result = compare("inline int g() {\n  return «1|2»;\n}\nint f() { return g(); }\n");
  EXPECT_TRUE(result.findings.exported.at("_Z1gv").is_probed);
}

constexpr const char* moved_assertion = R"(«|
»extern "C" void __assert_fail(int line);
static void check() { __assert_fail(__LINE__); }
void caller() { check(); }
int other() { return «1|2»; }
)";

TEST(Pass, GivesAMovedAssertionAsAReasonAndNoProbe) {
  const PassResult result = compare(moved_assertion);
  EXPECT_THAT(probed_lines(result), ElementsAre(5));
  EXPECT_THAT(result.findings.explanations.moved, ElementsAre("_Z6callerv", "_ZL5checkv"));
  EXPECT_THAT(result.findings.explanations.covered, IsEmpty());
}

TEST(Pass, NamesTheEditBehindEachFunctionThatMayInlineIt) {
  const PassResult result =
      compare("inline int g() {\n  return «1|2»;\n}\nint f() { return g(); }\nint h() { return 0; }\n",
              {.only_explains = true});
  ASSERT_THAT(result.causes, ElementsAre(Key("_Z1fv"), Key("_Z1gv")));
  EXPECT_EQ(result.causes.at("_Z1fv"), (Change{"a.cpp", 2, "statement", "edited"}));
  EXPECT_THAT(result.insertions, IsEmpty());
}

TEST(Pass, NamesTheWrittenLineWhereALineDirectiveNamesNoFile) {
  const PassResult result = compare("#line 70 \"grammar.y\"\nint f() {\n  return «1|2»;\n}\n");
  ASSERT_EQ(result.findings.probes.size(), 1);
  EXPECT_EQ(result.findings.probes.begin()->change, (Change{"a.cpp", 3, "statement", "edited"}));
}

TEST(Pass, ATestThatLeavesItsSuiteHasChanged) {
  const PassResult result =
      compare(R"(namespace doctest::detail { int setTestSuite(const char*), regTest(const char*); }
static int begin = doctest::detail::setTestSuite("may fail");
static int first = doctest::detail::regTest("first");
«|static int end = doctest::detail::setTestSuite("");»
static int second = doctest::detail::regTest("second");
«static int end = doctest::detail::setTestSuite("");|»
)");
  EXPECT_THAT(result.findings.bindings, ElementsAre(testing::Field(&TestBinding::first_line, 5)));
}

TEST(Pass, KnowsWhenOnlyPlainBodiesDiffer) {
  const auto only_bodies = [](const std::string& snippet) {
    return compare(snippet).findings.explanations.only_bodies_differ;
  };
  EXPECT_TRUE(only_bodies("int f() {\n  return «1|2»;\n}\n"));
  EXPECT_FALSE(only_bodies("«|[[gnu::cold]] »int f() {\n  return 1;\n}\n"));
  EXPECT_FALSE(only_bodies("int f() {\n  return 1;\n}\n«|using T = int;\n»"));
  EXPECT_FALSE(only_bodies("int f() {\n  «|#define A\n»  return 1;\n}\n"));
  EXPECT_FALSE(only_bodies("auto f() {\n  return «1|2»;\n}\n"));
  EXPECT_FALSE(only_bodies("int f() {\n  return [] { return «1|2»; }();\n}\n"));
}

// Each defines @, and passes something that uses it to the library, which alone calls that.
constexpr std::pair<const char*, const char*> bodies[] = {
    {"struct @ { int operator()(int n) const {\n return n + VALUE;\n} };", "@()"},
    {"static int @(int n) {\n return n + VALUE;\n}", "[](int n) { return @(n); }"},
    {"inline int @(int n) {\n static const int t[] = {VALUE, 0};\n return t[n];\n}", "[](int n) { return @(n); }"},
    {"int @(int n) {\n if (n) return VALUE;\n return 0;\n}", "@"},
    {"template <class T> T @(T n) {\n return n + VALUE;\n}", "[](auto n) { return @(n); }"},
    {"constexpr int @() {\n return VALUE;\n}", "[](int n) { constexpr int k = @(); return n + k; }"},
    {"inline auto @() {\n return [](int n) { return n + VALUE; };\n}", "@()"},
    {"int @() {\n return std::call([](int n) { return n + VALUE; });\n}", "[](int) { return @(); }"}};

TEST(Pass, TheShortParseFindsWhatTheFullOneDoes) {
  std::mt19937 random(3);
  for (size_t round = 0; round < 3 * std::size(bodies); ++round) {
    std::string snippet = "#include <library>\n";
    for (size_t i = 0; i < 3; ++i) {
      const auto& [definition, use] = bodies[(i == 0 ? round : random()) % std::size(bodies)];
      const std::string text = definition + ("\nint use@() {\n return std::call(" + std::string(use) + ");\n}\n");
      snippet += replace_all(replace_all(text, "@", "f" + std::to_string(i)), "VALUE",
                             i == 0 || random() % 4 == 0 ? "«1|2»" : "1");
    }
    const PassResult full = compare(snippet, {});
    EXPECT_THAT(full.insertions, testing::Not(IsEmpty())) << snippet;
    EXPECT_EQ(compare(snippet).insertions, full.insertions) << snippet;
  }
}

}  // namespace
}  // namespace flakecov
