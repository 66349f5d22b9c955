#include "instrument/pass/front/source_log.h"

#include <clang/Lex/MacroArgs.h>

namespace flakecov {

using clang::SourceLocation;
namespace tok = clang::tok;

class PreprocessorWatcher : public clang::PPCallbacks {
 public:
  PreprocessorWatcher(SourceLog& log, std::function<void(SourceLocation)> on_crossing)
      : log_(log), on_crossing_(std::move(on_crossing)) {}

  void FileChanged(SourceLocation location, FileChangeReason /*reason*/, clang::SrcMgr::CharacteristicKind /*kind*/,
                   clang::FileID /*previous*/) override {
    const bool ours = log_.is_ours(location);
    if (std::exchange(log_.in_our_file_, ours) != ours) on_crossing_(location);
  }

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* /*directive*/) override {
    if (log_.in_our_file_) log_.note_live(name.getLocation());
  }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& /*definition*/, clang::SourceRange range,
                    const clang::MacroArgs* arguments) override {
    if (!log_.in_our_file_ || !name.getLocation().isFileID()) return;
    MacroUse use{log_.place_of(range.getBegin()), log_.last_line_of(range.getEnd()),
                 name.getIdentifierInfo()->getName().str()};
    for (unsigned i = 0; arguments != nullptr && i < std::min(2U, arguments->getNumMacroArguments()); ++i) {
      const clang::Token* first = arguments->getUnexpArgument(i);
      use.arguments.push_back(first->is(tok::eof) ? "" : log_.preprocessor_.getSpelling(*first));
    }
    log_.side_.macro_uses.push_back(std::move(use));
  }

  void PragmaDirective(SourceLocation /*location*/, clang::PragmaIntroducerKind introducer) override {
    if (introducer == clang::PIK___pragma) return;
    // Both #pragma and _Pragma are read by a lexer, which stands just before the pragma's text.
    const auto* lexer = static_cast<const clang::Lexer*>(log_.preprocessor_.getCurrentLexer());
    if (lexer == nullptr) return;
    const char* text = lexer->getBufferLocation();
    log_.add_pragma(llvm::StringRef(text, std::strcspn(text, "\r\n")).trim());
  }

 private:
  SourceLog& log_;
  std::function<void(SourceLocation)> on_crossing_;
};

SourceLog::SourceLog(clang::Preprocessor& preprocessor, const Session& session, Side& side,
                     std::function<void(SourceLocation)> on_crossing)
    : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), session_(session), side_(side) {
  preprocessor.addPPCallbacks(std::make_unique<PreprocessorWatcher>(*this, std::move(on_crossing)));
  preprocessor.setTokenWatcher([this](const clang::Token& token) {
    if (in_our_file_ && !token.isAnnotation() && token.isNot(tok::eof)) add_token(token);
  });
}

void SourceLog::add_token(const clang::Token& token) {
  const SourceLocation location = token.getLocation();
  llvm::SmallString<64> buffer;
  llvm::StringRef text = preprocessor_.getSpelling(token, buffer);
  note_live(location);
  if (location.isMacroID() && sources_.isWrittenInScratchSpace(sources_.getSpellingLoc(location))) {
    if (int64_t value = 0; token.is(tok::numeric_constant) && !text.getAsInteger(10, value)) {
      side_.line_values.push_back({value, statement_line_, last_line_of(location)});
    }
    // The IR shows the value of a made-up literal.
    const llvm::StringRef stem = token.isLiteral() ? "" : text.rtrim("0123456789");
    if (!stem.empty() && stem.size() < text.size()) side_.generated_stems.insert(stem.str());
    text = stem;
  } else if (location.isFileID() && token.isOneOf(tok::semi, tok::l_brace, tok::r_brace)) {
    statement_line_ = 0;
  }
  indexes_.try_emplace(location, tokens_.size());
  tokens_.push_back({location, token.getKind(), token.getIdentifierInfo(), llvm::hash_value(text)});
}

void SourceLog::note_live(SourceLocation location) {
  const SourceLocation written = sources_.getExpansionLoc(location);
  if (std::exchange(last_live_, written) == written) return;
  const clang::PresumedLoc presumed = sources_.getPresumedLoc(written);
  if (presumed.isInvalid()) return;
  const std::string& file = real_name(presumed.getFilename());
  side_.live_lines[file].insert(presumed.getLine());
  const bool may_be_renamed = sources_.hasLineTable() && presumed.getFileID().isInvalid();
  if (may_be_renamed) side_.written_places.try_emplace({file, presumed.getLine()}, place_of(written));
  if (statement_line_ == 0) statement_line_ = may_be_renamed ? place_of(written).line : presumed.getLine();
}

void SourceLog::add_pragma(llvm::StringRef text) {
  if (text.contains("scalar_storage_order")) {
    attributes_by_function_[""] = llvm::hash_combine(attributes_by_function_[""], text);
  }
  if (!text.consume_front("GCC")) return;
  text = text.ltrim();
  if (text.starts_with("push_options")) option_stack_.push_back(option_stack_.back());
  if (text.starts_with("pop_options") && option_stack_.size() > 1) option_stack_.pop_back();
  if (text.starts_with("reset_options")) option_stack_.back() = 0;
  if (text.starts_with("optimize") || text.starts_with("target")) {
    option_stack_.back() = llvm::hash_combine(option_stack_.back(), text);
  }
  options_from_[tokens_.size()] = option_stack_.back();
}

// Clang drops such an attribute, so its owner is found among the tokens: any name that its declaration seems to
// declare.
void SourceLog::index_unknown_attribute(unsigned at) {
  const auto is = [&](size_t i, tok::TokenKind kind) { return i < tokens_.size() && tokens_[i].kind == kind; };
  const auto is_limit = [&](size_t i) { return is(i, tok::semi) || is(i, tok::l_brace) || is(i, tok::r_brace); };
  size_t hash = 0;
  size_t end = at;
  for (int depth = 0; end < tokens_.size() && (end == at || depth > 0 || is(end, tok::l_paren) ||
                                               is(end, tok::coloncolon) || is(end - 1, tok::coloncolon));
       ++end) {
    depth += is(end, tok::l_paren) ? 1 : is(end, tok::r_paren) ? -1 : 0;
    hash = llvm::hash_combine(hash, tokens_[end].hash);
  }
  size_t first = at;
  while (first > 0 && !is_limit(first - 1)) --first;
  std::set<std::string> owners;
  for (size_t i = first; i < tokens_.size() && !is_limit(i); ++i) {
    if ((i < at || i >= end) && is(i, tok::identifier) && is(i + 1, tok::l_paren)) {
      owners.insert(tokens_[i].identifier->getName().str());
    }
    if (is(i, tok::kw_operator)) owners.insert("");
  }
  if (owners.empty()) owners.insert("");
  for (const std::string& owner : owners) attributes_by_function_[owner] += hash;
}

void SourceLog::finish() {
  for (const SourceLocation location : unknown_attributes_) {
    if (const auto at = index_of(location)) index_unknown_attribute(*at);
  }
}

size_t SourceLog::foreign_options_of(const std::string& function, unsigned token) const {
  const auto attributes = [&](const std::string& name) {
    const auto found = attributes_by_function_.find(name);
    return found == attributes_by_function_.end() ? 0 : found->second;
  };
  return llvm::hash_combine(std::prev(options_from_.upper_bound(token))->second, attributes(function), attributes(""));
}

std::optional<unsigned> SourceLog::index_of(SourceLocation location) const {
  const auto found = location.isValid() ? indexes_.find(location) : indexes_.end();
  return found == indexes_.end() ? std::nullopt : std::optional(found->second);
}

const std::string& SourceLog::real_name(llvm::StringRef spelled) {
  const auto [entry, is_new] = real_names_.try_emplace(spelled);
  if (is_new) entry->second = real_path(spelled.str());
  return entry->second;
}

std::string SourceLog::file_of(SourceLocation file_location) {
  const auto entry = sources_.getFileEntryRefForID(sources_.getFileID(file_location));
  return entry ? real_name(entry->getName()) : "";
}

bool SourceLog::is_ours(SourceLocation location) {
  if (location.isInvalid()) return false;
  const SourceLocation written = sources_.getExpansionLoc(location);
  const clang::FileID file = sources_.getFileID(written);
  if (const auto known = our_files_.find(file); known != our_files_.end()) return known->second;
  return our_files_[file] = file == sources_.getMainFileID() || session_.is_ours(file_of(written));
}

Place SourceLog::place_of(SourceLocation location) {
  clang::PresumedLoc presumed = sources_.getPresumedLoc(location);
  if (presumed.isInvalid()) return {};
  // A generator's #line may name its input as seen from any folder.
  if (presumed.getFileID().isInvalid()) {
    const auto [exists, is_new] = existing_files_.try_emplace(presumed.getFilename());
    if (is_new) exists->second = sources_.getFileManager().getVirtualFileSystem().exists(presumed.getFilename());
    if (!exists->second) presumed = sources_.getPresumedLoc(location, false);
  }
  return {real_name(presumed.getFilename()), static_cast<int>(presumed.getLine())};
}

int SourceLog::last_line_of(SourceLocation location) {
  return location.isInvalid() ? 0 : place_of(sources_.getExpansionRange(location).getEnd()).line;
}

}  // namespace flakecov
