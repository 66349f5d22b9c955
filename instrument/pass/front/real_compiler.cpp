#include "instrument/pass/front/real_compiler.h"

#include <llvm/ADT/StringRef.h>

#include "instrument/command/compiler_command.h"
#include "support/error.h"
#include "support/hash.h"

namespace flakecov {
namespace {

RealCompiler read_answer(const std::string& macros, const std::string& log) {
  RealCompiler compiler;
  bool in_search_list = false;
  for (llvm::StringRef line : lines_of(log)) {
    if (line.starts_with("End of search list")) in_search_list = false;
    if (in_search_list) compiler.include_folders.push_back(real_path(line.trim().str()));
    if (line.starts_with("#include <...> search starts")) in_search_list = true;
    if (line.consume_front("Target: ")) compiler.target = line.trim();
  }
  for (llvm::StringRef line : lines_of(macros)) {
    if (!line.consume_front("#define ")) continue;
    const auto [name, value] = line.split(' ');
    compiler.macros[name.str()] = value;
  }
  return compiler;
}

// The name in a line marker is written as a C string.
std::string marker_file(llvm::StringRef quoted) {
  std::string name;
  for (size_t i = 1; i < quoted.size() && quoted[i] != '"'; ++i) {
    unsigned octal = 0;
    if (quoted[i] == '\\' && !quoted.substr(i + 1, 3).getAsInteger(8, octal)) {
      name += static_cast<char>(octal);
      i += 3;
    } else {
      name += quoted[i] == '\\' && i + 1 < quoted.size() ? quoted[++i] : quoted[i];
    }
  }
  return name;
}

}  // namespace

PreprocessedLines lines_kept(const std::string& text, const Session& session) {
  PreprocessedLines files;
  std::map<std::string, std::map<int, std::string>*> by_spelling;
  std::map<int, std::string>* current = nullptr;
  int number = 0;
  for (const llvm::StringRef line : lines_of(text)) {
    llvm::StringRef marker = line;
    if (marker.consume_front("# ") && !marker.consumeInteger(10, number)) {
      const auto [known, is_new] = by_spelling.try_emplace(marker_file(marker.ltrim()));
      if (is_new && !known->first.starts_with('<') && session.is_ours(real_path(known->first))) {
        known->second = &files[real_path(known->first)];
      }
      current = known->second;
      continue;
    }
    const bool is_other_directive = line.ltrim().starts_with("#") && !line.starts_with("#define");
    if (current != nullptr && !line.trim().empty() && !is_other_directive)
      (*current)[number] += line.trim().str() + " ";
    ++number;
  }
  return files;
}

RealCompiler ask_real_compiler(const Unit& unit, const StateFolder& state) {
  Words words{unit.compiler};
  append(words, unit.codegen_flags);
  append(words, {"-w", "-x", unit.language, "-E", "-dM", "-v", "/dev/null"});
  std::string question = join(words, "\n") + file_stamp(find_program(unit.compiler).value_or(""));
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
    question += environment_value(variable);
  const fs::path kept = state.compilers() / hash_text(question);
  if (auto known = load_record<RealCompiler>(kept)) return std::move(*known);

  const TemporaryFolder folder;
  const ProcessResult done = run_process({words, {}, {{"LC_ALL", "C"}}},
                                         {.capture = Capture::errors, .output_file = folder.path() / "macros"});
  if (!done.ok()) throw Error(unit.compiler + " does not tell its macros and include folders");
  const RealCompiler compiler = read_answer(read_file(folder.path() / "macros"), done.output);
  save_record(kept, compiler);
  return compiler;
}

std::optional<std::string> preprocess_for_real(const Unit& unit, const BaseCopies& copies) {
  Command command{{unit.compiler}};
  append(command.words, unit.codegen_flags);
  append(command.words, without_precompiled_header);
  append(command.words, unit.preprocessor_flags);
  append(command.words, {"-w", "-E", "-dD", "-x", unit.language, unit.source});
  Redirection redirection;
  serve_base_copies(copies, redirection);
  command.environment = redirection.environment();
  const TemporaryFolder folder;
  const fs::path output = folder.path() / "preprocessed";
  if (!run_process(command, {.capture = Capture::errors, .output_file = output}).ok()) return std::nullopt;
  return read_file(output);
}

}  // namespace flakecov
