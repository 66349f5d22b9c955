#include "runner/stress/edited_tests.h"

#include <algorithm>
#include <cctype>

namespace flakecov {
namespace {

size_t offset_of_line(std::string_view text, int line) {
  size_t at = 0;
  for (; line > 1 && at < text.size(); --line) at = std::min(text.find('\n', at), text.size() - 1) + 1;
  return at;
}

// The last character of the comment or literal that starts at `at`, or else `at`.
size_t end_of_inert_text(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("//")) return text.find('\n', at);
  if (rest.starts_with("/*")) return text.find("*/", at + 2);
  if (rest.starts_with("R\"") && contains(rest, "(")) {
    const std::string closing = ")" + std::string(rest.substr(2, rest.find('(') - 2)) + "\"";
    const size_t end = text.find(closing, at);
    return end == std::string_view::npos ? end : end + closing.size() - 1;
  }
  const bool parts_digits = at > 0 && std::isdigit(static_cast<unsigned char>(text[at - 1])) != 0;
  const char quote = text[at];
  if (quote != '"' && (quote != '\'' || parts_digits)) return at;
  for (++at; at < text.size() && text[at] != quote && text[at] != '\n'; ++at) at += text[at] == '\\' ? 1 : 0;
  return at;
}

}  // namespace

std::string_view text_of_case(std::string_view source, int line, int next_line) {
  if (next_line > line) source = source.substr(0, offset_of_line(source, next_line));
  source.remove_prefix(offset_of_line(source, line));
  int depth = 0;
  int parentheses = 0;  // the macro's arguments may hold braces
  for (size_t at = 0; at < source.size() && (at = end_of_inert_text(source, at)) < source.size(); ++at) {
    const char c = source[at];
    if (depth == 0) parentheses = std::max(0, parentheses + (c == '(' ? 1 : c == ')' ? -1 : 0));
    if (parentheses > 0) continue;
    if (c == '{') ++depth;
    if (c == '}' && --depth <= 0) return trim(source.substr(0, at + 1));
  }
  return trim(source);
}

EditedTests::EditedTests(const Repository& repository, const BuiltProject& project, Observer& observer,
                         const std::vector<Observation>& observations)
    : root_(repository.root()), observer_(observer) {
  for (const ChangedInput& input : project.inputs) {
    if (!input.compiled || input.derived || !is_within(input.path, root_)) continue;
    const auto then = repository.contents_at(project.base, fs::path(input.path).lexically_relative(root_));
    if (then) base_texts_.push_back(*then);
    if (const auto now = try_read_file(input.path)) sources_.push_back({input.path, *now});
  }
  for (const Observation& test : observations) {
    const Source* source = test.test_case != nullptr ? source_of(*test.test_case) : nullptr;
    if (source != nullptr) sources_[source - sources_.data()].case_lines.insert(test.test_case->line);
  }
}

const EditedTests::Source* EditedTests::source_of(const CaseRun& test) const {
  if (test.file.empty()) return nullptr;
  const auto found = std::ranges::find_if(sources_, [&](const Source& it) { return names_source(test.file, it.path); });
  return found != sources_.end() ? &*found : nullptr;
}

// A case that only moved, even to another file, is neither new nor edited.
bool EditedTests::has_new_text(const CaseRun& test, const Source& source) const {
  const auto next = source.case_lines.upper_bound(test.line);
  const std::string_view text = text_of_case(source.text, test.line, next != source.case_lines.end() ? *next : 0);
  return std::ranges::none_of(base_texts_, [&](const std::string& base) { return contains(base, text); });
}

// A case owns the fixtures and helpers in its file. With no framework to name that file, its path must tell.
bool EditedTests::is_part_of(const Change& change, const Observation& test) const {
  if (change.weak) return false;
  if (change.kind == "test-definition") return true;
  if (change.file.empty()) return false;
  const fs::path path = root_ / change.file;
  if (test.test_case != nullptr && !test.test_case->file.empty()) {
    return change.kind != "start-up" && names_source(test.test_case->file, path);
  }
  const SuiteTest& runner_test = test.trial->execution.test;
  const auto names_it = [&](const std::string& word) { return fs::path(word).stem() == path.stem(); };
  return std::ranges::any_of(runner_test.command, names_it) || names_it(runner_test.name) ||
         contains(change.file, "test") || contains(change.file, "Test");
}

bool EditedTests::is_new_or_edited(const Observation& test) const {
  if (observer_.base().standing(test.id) == AtBase::absent) return true;
  const Source* source = test.test_case != nullptr ? source_of(*test.test_case) : nullptr;
  if (source != nullptr && has_new_text(*test.test_case, *source)) return true;
  const std::vector<Change> changes = observer_.catalog().changes(test.direct);
  return std::ranges::any_of(changes, [&](const Change& change) { return is_part_of(change, test); });
}

}  // namespace flakecov
