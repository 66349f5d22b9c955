#include <gmock/gmock.h>

#include <random>

#include "instrument/command/compiler_command.h"
#include "instrument/command/depfile.h"
#include "instrument/command/module_scan.h"
#include "instrument/command/response_file.h"

namespace flakecov {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::optional<CompilerCommand> parse_line(std::string_view line) {
  return CompilerCommand::parse(split(line, ' '), "/b");
}

Unit only_unit(std::string_view line) {
  const auto units = parse_line(line).value().units();
  EXPECT_EQ(units.size(), 1U);
  return units.at(0);
}

TEST(CompilerCommand, LeavesAloneWhatMakesNoObject) {
  for (const char* line : {"gcc -E a.c", "gcc -M a.c", "gcc -MM a.c", "gcc -### -c a.c", "gcc --version", "gcc",
                           "gcc -print-search-dirs", "gcc -x c -c - -o a.o", "gcc -c a.c -o -", "gcc -c conftest.c",
                           "gcc -x c -c /dev/null", "gcc -c /p/CMakeFiles/CMakeScratch/T/a.c", "gcc -c a.f90",
                           "ar qc lib.a a.o", "ld -r -o all.o a.o", "cmake -E rm -f lib.a", "ccache --show-stats"}) {
    EXPECT_FALSE(parse_line(line)) << line;
  }
}

TEST(CompilerCommand, FindsTheCompilerBehindLaunchers) {
  EXPECT_EQ(parse_line("ccache distcc x86_64-linux-gnu-g++-12 -c a.cpp")->compiler(), "x86_64-linux-gnu-g++-12");
  EXPECT_EQ(parse_line("env A=cc /opt/clang++-19 -c a.cpp")->compiler(), "/opt/clang++-19");
  EXPECT_EQ(parse_line("sccache ./my-compiler -c a.c")->compiler(), "./my-compiler");
  EXPECT_EQ(parse_line("cmake -E __run_co_compile --tidy=x -- c++ -c a.cpp")->compiler(), "c++");
}

TEST(CompilerCommand, SortsFlagsByWhatTheyCanChange) {
  const Unit unit =
      only_unit("gcc -Wall -g3 -D A=1 -Iinc -isystem /s -O2 -fnew-thing -pipe --param x=1 -c a.c -o o/a.o");
  EXPECT_THAT(unit.preprocessor_flags, ElementsAre("-DA=1", "-I/b/inc", "-isystem/s"));
  EXPECT_THAT(unit.codegen_flags, ElementsAre("-O2", "-fnew-thing", "--param", "x=1"));
  EXPECT_EQ(unit.source, "/b/a.c");
  EXPECT_EQ(unit.output, "/b/o/a.o");
}

TEST(CompilerCommand, LooksInsideForwardedFlags) {
  const auto command = parse_line(
      "clang -Wp,-DA,-MD,deps/a.d -Xpreprocessor -UB -Xclang -include -Xclang /p.h -Xclang -include-pch -Xclang /p.pch "
      "-c a.c");
  const Unit unit = command->units().at(0);
  EXPECT_THAT(unit.preprocessor_flags, ElementsAre("-DA", "-UB", "-include/p.h"));
  EXPECT_THAT(unit.codegen_flags, IsEmpty());
  EXPECT_EQ(command->depfile(unit), "/b/deps/a.d");
  EXPECT_EQ(join(command->arguments_for(unit), " "),
            "-Wp,-DA -Xpreprocessor -UB -Xclang -include -Xclang /p.h -x c a.c");
}

TEST(CompilerCommand, KeepsAForwardedFlagWithItsValue) {
  EXPECT_THAT(only_unit("clang -Xclang -load -Xclang p.so -c a.c").codegen_flags,
              ElementsAre("-Xclang", "-load", "-Xclang", "p.so"));
}

TEST(CompilerCommand, TakesTheLanguageFromFlagSuffixAndDriver) {
  const auto units = parse_line("gcc -x c++ a.inc -x none b.c c.S -c")->units();
  ASSERT_EQ(units.size(), 3U);
  EXPECT_EQ(units[0].language, "c++");
  EXPECT_EQ(units[1].language, "c");
  EXPECT_EQ(units[1].output, "/b/b.o");
  EXPECT_EQ(units[2].kind, UnitKind::assembly);
  EXPECT_EQ(only_unit("g++ -c a.c").language, "c++");
  EXPECT_EQ(only_unit("g++ p.hpp").output, "/b/p.hpp.gch");
  EXPECT_EQ(only_unit("g++ -fmodules-ts -c a.cpp").kind, UnitKind::modular);
}

TEST(CompilerCommand, KnowsALinkAndItsDepfile) {
  const auto command = parse_line("cc -MD a.c b.o -lm -o prog");
  EXPECT_TRUE(command->links());
  EXPECT_EQ(command->link_output(), "/b/prog");
  EXPECT_EQ(command->depfile(command->units().at(0)), "/b/prog.d");
  EXPECT_EQ(parse_line("cc a.o")->link_output(), "/b/a.out");
}

TEST(CompilerCommand, TellsALibraryFromAProgramWithSharedRuntimes) {
  for (const std::string flag : {"-shared", "--shared", "-Wl,-z,defs,-shared", "-Xlinker -shared"}) {
    EXPECT_TRUE(parse_line("cc a.o " + flag)->links_library()) << flag;
  }
  for (const std::string flag : {"-shared-libgcc", "-shared-libasan", "-shared-libsan", "-static-libstdc++"}) {
    EXPECT_FALSE(parse_line("cc a.o " + flag)->links_library()) << flag;
  }
}

TEST(Modules, AUnitIsOrdinaryIfCMakeMapsNoModuleForIt) {
  const TemporaryFolder folder;
  const fs::path map = folder.path() / "a.o.modmap";
  const std::string line = "g++ -fmodules-ts -fmodule-mapper=" + map.string() + " -MD -fdeps-format=p1689r5 -c a.cpp";
  EXPECT_EQ(only_unit(line).kind, UnitKind::modular);
  write_file(map, "$root .\n");
  EXPECT_EQ(only_unit(line).kind, UnitKind::source);
  EXPECT_THAT(only_unit(line).codegen_flags, ElementsAre("-fmodules-ts"));
  write_file(map, "$root .\nmaths maths.gcm\n");
  EXPECT_EQ(only_unit(line).kind, UnitKind::modular);
}

TEST(Modules, OtherwiseThePreprocessorDecides) {
  const TemporaryFolder folder;
  const std::string source = folder.path() / "a.cpp";
  write_file(folder.path() / "imports.h", "import maths;\n");
  for (const std::string compiler : {"g++ -fmodules-ts", "clang++-19 -fprebuilt-module-path=."}) {
    const auto kind_with = [&](const std::string& text) {
      write_file(source, text);
      return parse_line(compiler + " -std=c++20 -c " + source)->units(scan_for_modules).at(0).kind;
    };
    EXPECT_EQ(kind_with("#include <string>\n#if 0\nimport maths;\n#endif\nint module = 1;\n"), UnitKind::source);
    for (const char* text : {"#include \"imports.h\"\n", "export module maths;\n", "#include \"missing.h\"\n"}) {
      EXPECT_EQ(kind_with(text), UnitKind::modular) << compiler << text;
    }
  }
}

TEST(Modules, TheKeywordsAreAlsoNames) {
  for (const char* text : {"module;", "module a.b:c;", " export  import :part;", "int a; import\n<vector>;",
                           "\nimport \"a.h\";", "#pragma clang module import std"}) {
    EXPECT_TRUE(mentions_module(text)) << text;
  }
  for (const char* text : {"module = 1;", "import(a);", "module::a b;", "int module;", "modules a;", "reimport a;"}) {
    EXPECT_FALSE(mentions_module(text)) << text;
  }
}

TEST(ResponseFile, ExpandsInPlaceAndEndsOnACycle) {
  const TemporaryFolder folder;
  const std::string inner = "@" + (folder.path() / "inner").string();
  const std::string loop = "@" + (folder.path() / "loop").string();
  write_file(folder.path() / "inner", "-DA='x y' \"-DB=\\\"q\\\"\"\n");
  write_file(folder.path() / "outer", "-O2 " + inner);
  write_file(folder.path() / "loop", loop + " " + loop);
  EXPECT_THAT(expand_response_files({"-c", "@" + (folder.path() / "outer").string(), "@missing"}),
              ElementsAre("-c", "-O2", "-DA=x y", "-DB=\"q\"", "@missing"));
  EXPECT_LT(expand_response_files({loop}).size(), 1000U);
}

std::string random_word(std::mt19937& random, std::string_view letters) {
  std::string word(1 + random() % 8, ' ');
  for (char& c : word) c = letters[random() % letters.size()];
  return word;
}

TEST(ResponseFile, AnyWordsSurviveTheRoundTrip) {
  std::mt19937 random(7);
  const TemporaryFolder folder;
  for (int round = 0; round < 50; ++round) {
    Words words;
    while (random() % 5 != 0) words.push_back(random_word(random, "ab \t\n'\"\\$-"));
    write_file(folder.path() / "words", response_file_text(words));
    EXPECT_EQ(expand_response_files({"@" + (folder.path() / "words").string()}), words);
  }
}

TEST(Depfile, AnyNamesAreReadBackAndThePreludeCanBeTakenOut) {
  std::mt19937 random(11);
  const auto escaped = [](const std::string& name) {
    return replace_all(replace_all(replace_all(name, "$", "$$"), " ", "\\ "), "#", "\\#");
  };
  for (int round = 0; round < 500; ++round) {
    Words names;
    std::string plain = "a\\ b.o:";
    std::string with_prelude = plain;
    const size_t prelude_at = random() % 4;
    for (size_t i = 0; i < 4; ++i) {
      names.push_back(random_word(random, "ab/ $#\xc3"));
      const std::string piece = (random() % 2 == 0 ? " \\\n " : " ") + escaped(names.back());
      plain += piece;
      with_prelude += piece + (i == prelude_at ? " /t\\ mp/prelude.h" : "");
    }
    EXPECT_EQ(depfile_inputs(plain + "\nother.h:\n"), names);
    EXPECT_EQ(depfile_without(with_prelude + "\n/t\\ mp/prelude.h:\n", "prelude.h"), plain + "\n");
  }
}

}  // namespace
}  // namespace flakecov
