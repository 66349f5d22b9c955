#include "instrument/pass/front/clang_flags.h"

#include "instrument/command/flag_table.h"
#include "instrument/pass/front/compiler_disguise.h"

namespace flakecov {
namespace {

// Asked of the compiler, since its default differs from Clang's and it knows names that Clang does not.
std::string standard_flag(const RealCompiler& compiler) {
  struct Standard {
    long newest_date;
    const char* name;
  };
  static const std::vector<Standard> cxx{{199711, "++98"}, {201103, "++11"}, {201402, "++14"}, {201703, "++17"},
                                         {202002, "++20"}, {202302, "++23"}, {999999, "++26"}};
  static const std::vector<Standard> c{{199409, "89"}, {199901, "99"}, {201112, "11"}, {201710, "17"}, {999999, "23"}};
  const bool is_cxx = compiler.macros.contains("__cplusplus");
  const auto macro = compiler.macros.find(is_cxx ? "__cplusplus" : "__STDC_VERSION__");
  const long date = macro == compiler.macros.end() ? 0 : std::atol(macro->second.c_str());
  const std::vector<Standard>& standards = is_cxx ? cxx : c;
  const auto standard = std::find_if(standards.begin(), standards.end() - 1,
                                     [&](const Standard& known) { return date <= known.newest_date; });
  // GCC's draft of C23 still takes `bool` for a name and `f()` for any arguments.
  const std::string name = !is_cxx && date == 202000 && !compiler.is_clang() ? "17" : standard->name;
  return (compiler.macros.contains("__STRICT_ANSI__") ? "-std=c" : "-std=gnu") + name;
}

}  // namespace

Words clang_flags(const Unit& unit, const RealCompiler& compiler, Fidelity fidelity) {
  const std::string resources = FLAKECOV_CLANG_RESOURCE_DIR;
  Words words{"clang",
              "-fsyntax-only",
              "-resource-dir=" + resources,
              "-nostdinc",
              "-Wno-everything",
              "-Wunknown-attributes",
              "-Wsystem-headers",
              "-ferror-limit=1",
              standard_flag(compiler)};
  if (!compiler.target.empty()) words.push_back("--target=" + compiler.target);
  for (const std::string& flag : unit.codegen_flags) {
    if (matters_to_parser(flag) && (fidelity == Fidelity::disguised || !flag.starts_with("-m"))) words.push_back(flag);
  }
  append(words, unit.preprocessor_flags);
  for (const std::string& folder : compiler.include_folders) {
    // Built-in headers must be those of the Clang that reads them.
    const bool is_built_in =
        fs::exists(folder + "/stdarg.h") && fs::exists(folder + "/iso646.h") && fs::exists(folder + "/unwind.h");
    words.push_back("-isystem" + (is_built_in ? resources + "/include" : folder));
    if (is_built_in && fidelity == Fidelity::lenient) words.push_back("-idirafter" + folder);
  }
  if (fidelity == Fidelity::disguised) append(words, CompilerDisguise::flags(compiler));
  append(words, {"-x", unit.language, unit.source});
  return words;
}

}  // namespace flakecov
