#include "instrument/objects/link_plan.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/unit/instrument/snippets.h"

namespace flakecov {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

// The functions that get a probe, and "start-up" for a change that reaches the whole program.
// With `findings`, Clang has compared the first unit.
std::set<std::string> probed_functions(const std::string& compiler, const Words& units,
                                       const Findings* findings = nullptr) {
  Words heads;
  std::vector<FingerprintTable> bases;
  for (const std::string& unit : units) {
    const Object base = read_object(compile_snippet(compiler, side_of(unit, false)));
    bases.push_back(FingerprintTable::decode(FingerprintTable::encode(MachineCode(base))).value());
    heads.push_back(compile_snippet(compiler, side_of(unit, true)));
  }
  std::vector<LinkedObject> objects;
  objects.reserve(units.size());
  for (size_t i = 0; i < units.size(); ++i) objects.push_back({heads[i], {FormerObject{bases[i]}}});
  objects.front().bases.front().findings = findings;
  objects.front().bases.front().may_inline = !contains(compiler, "-O0");
  const std::vector<ObjectPlan> plans = plan_entry_probes(objects, {}, [&](const SymbolFingerprint& copy) {
    return std::ranges::any_of(bases, [&](const auto& base) { return base.find(copy.key) == copy.fingerprint; });
  });
  std::set<std::string> names;
  for (size_t i = 0; i < units.size(); ++i) {
    EXPECT_EQ(plans[i].fault, "");
    if (!plans[i].program_changes.empty()) names.insert("start-up");
    for (const Symbol& symbol : read_object(heads[i]).symbols) {
      if (symbol.is_function() && plans[i].probes.contains(symbol.section)) names.insert(symbol.name);
    }
  }
  return names;
}

class ChangedFunctions : public testing::TestWithParam<const char*> {
 protected:
  static std::set<std::string> in_c(const Words& units, const std::string& flags = "") {
    return probed_functions(GetParam() + (" -x c " + flags), units);
  }
  static std::set<std::string> under(const Findings& findings, const Words& units) {
    return probed_functions(GetParam() + std::string(" -x c"), units, &findings);
  }
  static std::set<std::string> in_cxx(const Words& units) {
    return probed_functions(GetParam() + std::string(" -x c++"), units);
  }
};

INSTANTIATE_TEST_SUITE_P(Compilers, ChangedFunctions,
                         testing::Values("gcc -O0", "gcc -O2 -g", "clang-19 -O0 -g", "clang-19 -O2",
                                         "aarch64-linux-gnu-gcc -O0", "aarch64-linux-gnu-gcc -O3",
                                         "clang-19 --target=aarch64-linux-gnu -O2"));

TEST_P(ChangedFunctions, ACallerOfAChangedFunctionIsNotChanged) {
  EXPECT_THAT(in_c({"int f(void) { return «1|2»; }", "int f(void); int g(void) { return f() + 1; }"}),
              ElementsAre("f"));
}

TEST_P(ChangedFunctions, LiteralsCountByTheirContents) {
  EXPECT_THAT(in_c({R"(int puts(const char*);
                       int f(void) { return puts("«a|a much longer text»"); }
                       int g(void) { return puts("the same"); }
                       double h(double x) { return x * «1.234|1.235»; }
                       double i(double x) { return x * 7.891; }
                       const char* j(void) { return "the end«1|2»"; }
                       const char* k(void) { return &"the end«1|2»"[4]; })"}),
              ElementsAre("f", "h", "j", "k"));
}

TEST_P(ChangedFunctions, NumberedNamesMayShift) {
  EXPECT_THAT(in_c({R"(int puts(const char*);
                       «|int before(void) { static int n; return puts(__func__) + n++; }»
                       int f(void) { static int count; return puts(__func__) + count++; }
                       «|int after(void) { static int m; return puts(__func__) + m++; }»)"}),
              ElementsAre("after", "before"));
}

TEST_P(ChangedFunctions, ChangedDataReachesItsUsersInEveryUnit) {
  EXPECT_THAT(in_c({"int table[] = {1, «2|3»}, other = 4;",
                    "extern int table[], other; int* pointer = table; int g(void) { return other; }",
                    "extern int* pointer; int f(void) { return *pointer; }"}),
              ElementsAre("f"));
}

TEST_P(ChangedFunctions, ConstantsMayReferToEachOther) {
  EXPECT_THAT(in_c({R"(struct node { const struct node* next; int value; };
                       static const struct node b, a = {&b, 1}, b = {&a, «2|3»};
                       const void* f(void) { return &a; }
                       const void* g(void) { return &b; }
                       int h(void) { return 0; })"}),
              ElementsAre("f", "g"));
}

TEST_P(ChangedFunctions, AJumpTableIsPartOfItsFunction) {
  EXPECT_THAT(in_c({R"(void a(void), b(void), c(void), d(void), e(void), z(void);
                       void f(int n) {
                         switch (n) {
                           case 0: a(); break; case «1|5»: b(); break; case 2: c(); break;
                           case 3: d(); break; case 4: e(); break; case «5|1»: z(); break;
                         }
                       })"}),
              ElementsAre("f"));
}

TEST_P(ChangedFunctions, AnExceptionTableIsPartOfItsFunction) {
  EXPECT_THAT(in_cxx({R"(void may_throw();
                         extern "C" int f() { try { may_throw(); } catch («int|long») { return 1; } return 0; }
                         extern "C" int g() { try { may_throw(); } catch (char) { return 1; } return 0; })"}),
              ElementsAre("f"));
}

TEST_P(ChangedFunctions, AnotherBindingOrADeletionReachesTheCallers) {
  const std::string user = "__attribute__((weak)) int f(void); int g(void) { return f(); } int h(void) { return 0; }";
  EXPECT_THAT(in_c({"«|__attribute__((weak))» int f(void) { return 1; }", user}), ElementsAre("f", "g"));
  EXPECT_THAT(in_c({"«int f(void) { return 1; }|»", user}), ElementsAre("g"));
}

TEST_P(ChangedFunctions, TheOrderOfInitialisersReachesTheProgram) {
  const std::string second = "__attribute__((constructor(300))) static void g(void) { step(2); }";
  EXPECT_THAT(
      in_c({"void step(int); __attribute__((constructor(«200|400»))) static void f(void) { step(1); }" + second}),
      ElementsAre("start-up"));
}

TEST_P(ChangedFunctions, ACopyOfAnInlineFunctionThatTheBaseHadElsewhereIsNotChanged) {
  const std::string header = R"(extern "C" { __attribute__((noinline)) inline int shared(int n) { return n * n; })";
  EXPECT_THAT(
      in_cxx({header + "int f(int n) { return shared(n); } }", header + "int g(int n) { return «n|shared(n)»; } }"}),
      ElementsAre("g"));
}

TEST_P(ChangedFunctions, FunctionsOfOneSectionChangeTogether) {
  EXPECT_THAT(in_c({R"(__attribute__((section("own"))) int f(void) { return «1|2»; }
                       __attribute__((section("own"))) int g(void) { return 3; }
                       int h(void) { return 4; })"}),
              ElementsAre("f", "g"));
}

TEST_P(ChangedFunctions, TheLinesThatSanitizersPrintAreNoChange) {
  const std::string unit =
      "«|\n\n» int global[«2|3»]; void use(int*);\n"
      "int f(int n) { int local[4]; use(local); return local[n] + n; }\n"
      "«__attribute__((no_sanitize(\"undefined\")))|» int g(int n) { return n * 31; }";
  EXPECT_THAT(in_c({unit}, "-fsanitize=address,undefined"), ElementsAre("g"));
}

TEST_P(ChangedFunctions, ExactlyTheEditedOnesOfManyFunctionsAreChanged) {
  std::mt19937 random(7);
  std::set<std::string> edited;
  std::string unit = "int puts(const char*);\n";
  for (int i = 0; i < 60; ++i) {
    const std::string number = std::to_string(i);
    const Words edits{"«11|13»", "\"text " + number + "«| and more»\"", "«1.1|1.3»" + number, "«1|2»"};
    Words values{"11", "\"text " + number + "\"", "1.1" + number, "1"};
    if (const size_t which = random() % 10; which < edits.size()) {
      values[which] = edits[which];
      edited.insert("f" + number);
    }
    unit += "int f" + number + "(int n) { static int v" + number + " = " + values[3] + "; return n * " + values[0] +
            " + puts(" + values[1] + ") * " + values[2] + " + v" + number + "++; }\n";
  }
  EXPECT_EQ(in_c({unit}), edited);
}

TEST_P(ChangedFunctions, TheFloorCatchesWhatHasNeitherAProbeNorAReason) {
  const std::string unit = R"(static volatile char window __attribute__((section("flakecov_windows"), used));
                              int report(int);
                              __attribute__((noinline)) int probed(void) { «|window = 1;» return report(«1|2»); }
                              int moved(void) { return report(«10|11»); }
                              int moved_and_more(void) { return report(«10|11») «|+ report(0)»; }
                              int covered(void) { return «1|report(0)»; }
                              int unexplained(void) { return report(«10|11»); })";
  const Findings findings{.explanations = {.covered = {"covered"}, .moved = {"moved", "moved_and_more"}}};
  EXPECT_THAT(under(findings, {unit}), ElementsAre("moved_and_more", "unexplained"));
}

TEST_P(ChangedFunctions, ASymbolThatClangFoundChangedReachesOnlyOtherUnits) {
  const Findings findings{.exported = {{"table", {}}}, .explanations = {.covered = {"table"}}};
  EXPECT_THAT(under(findings, {"int table[] = {«1|2»}; int own(void) { return *table; }",
                               "extern int table[]; int other(void) { return *table; } int none(void) { return 0; }"}),
              ElementsAre("other"));
}

TEST(ObjectReader, RefusesWhatHoldsNoFinalMachineCode) {
  for (const char* compiler :
       {"gcc -x c -flto", "gcc -x c -flto -ffat-lto-objects", "clang-19 -x c -flto", "gcc -x c -m32"}) {
    EXPECT_THROW(read_object(compile_snippet(compiler, "int f(void) { return 1; }")), UnusableObject) << compiler;
  }
}

TEST(ObjectReader, AnObjectThatIsCutShortIsAFault) {
  const std::string bytes = compile_snippet("gcc -x c", "int f(void) { return 1; }");
  for (size_t size = 0; size < bytes.size(); size += 7) {
    const auto plans =
        plan_entry_probes({{std::string_view(bytes).substr(0, size), {FormerObject{FingerprintTable()}}}}, {}, {});
    EXPECT_THAT(plans.at(0).fault, Not(IsEmpty())) << size;
  }
}

TEST(FingerprintTables, AreRefusedWhenCutShortOrOfAnotherFormat) {
  std::string bytes =
      FingerprintTable::encode(MachineCode(read_object(compile_snippet("gcc -x c", "int variable = 1;"))));
  EXPECT_THAT(FingerprintTable::decode(bytes).value().named(),
              Contains(testing::Field(&FingerprintTable::Named::name, "variable")));
  EXPECT_FALSE(FingerprintTable::decode(bytes.substr(0, 20)));
  EXPECT_FALSE(FingerprintTable::decode(bytes.substr(0, bytes.size() - 1)));
  ++bytes[0];
  EXPECT_FALSE(FingerprintTable::decode(bytes));
}

}  // namespace
}  // namespace flakecov
