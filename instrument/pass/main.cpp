// flakecov-pass REQUEST RESULT: compares one unit with its base, and says where its probes go.
#include <clang/Basic/Version.h>

#include <cstdio>
#include <future>

#include "instrument/pass/front/parse.h"
#include "instrument/pass/plan/planner.h"
#include "instrument/pass/screen/plain_bodies.h"
#include "instrument/pass/screen/unused_declarations.h"
#include "support/process.h"

namespace flakecov {
namespace {

// With these, equal text in another place means something else.
bool asks_for_its_place(const std::string& text) {
  constexpr std::array builtins{"__builtin_LINE", "__builtin_COLUMN", "__builtin_FILE", "__builtin_source_location"};
  return llvm::any_of(builtins, [&](const char* builtin) { return contains(text, builtin); });
}

class Pass {
 public:
  explicit Pass(PassRequest request)
      : request_(std::move(request)),
        state_(request_.state),
        session_(load_record<Session>(state_.session()).value()),
        view_(session_, state_, request_.changed_inputs) {
    // Only the preprocessor's flags are taken from the base: a change in the others counts for the whole unit.
    if (request_.base && request_.head) {
      Unit base = *request_.head;
      base.source = request_.base->source;
      base.inputs = request_.base->inputs;
      base.preprocessor_flags = request_.base->preprocessor_flags;
      request_.base = base;
    }
    compiler_ = ask_real_compiler(unit(), state_);
  }

  PassResult run() {
    const bool has_shortcuts = may_take_shortcuts();
    const auto preprocess = [&](const std::optional<Unit>& side, const BaseFiles* view) {
      const bool is_needed = side && request_.head && (has_shortcuts || needs_second_opinion());
      return std::async(std::launch::async, [=] { return is_needed ? preprocess_for_real(*side, view) : ""; });
    };
    base_text_ = preprocess(request_.base, &view_);
    head_text_ = preprocess(request_.head, nullptr);
    if (auto result = has_shortcuts ? take_shortcut() : std::nullopt) return std::move(*result);
    return compare_in_full();
  }

 private:
  const Unit& unit() const { return request_.head ? *request_.head : request_.base.value(); }

  bool is_cxx() const { return unit().language == "c++"; }

  bool needs_second_opinion() const {
    const auto major = compiler_.macros.find("__clang_major__");
    const bool is_our_clang = major != compiler_.macros.end() && major->second == std::to_string(CLANG_VERSION_MAJOR);
    return !is_our_clang || contains(join(unit().codegen_flags, " "), "-fsanitize");
  }

  // In C, an edit to the source itself nearly always counts, and asking would only delay the parse.
  bool may_take_shortcuts() const {
    return request_.base && request_.head && !request_.must_parse && !request_.everything_differs &&
           (is_cxx() || !view_.files().contains(unit().source)) && environment_value("FLAKECOV_NO_SHORTCUTS").empty();
  }

  std::optional<PassResult> take_shortcut() {
    const auto& base = base_text_.get();
    const auto& head = head_text_.get();
    if (!base || !head || !shows_changed_inputs(*base + *head) || asks_for_its_place(*head)) return std::nullopt;
    {
      auto base_tokens = std::async(std::launch::async, raw_tokens, std::cref(*base));
      auto head_tokens = raw_tokens(*head);
      const BothTokens tokens{base_tokens.get(), std::move(head_tokens)};
      if (differs_only_in_unused_declarations(tokens, is_cxx(), session_)) return PassResult{};
      if (!is_cxx() || session_.granularity == Granularity::whole_class || !differs_only_in_plain_bodies(tokens, view_))
        return std::nullopt;
    }
    return parse_both(Fidelity::disguised, Extent::without_library) ? plan(Extent::without_library) : std::nullopt;
  }

  PassResult compare_in_full() {
    if (!parse_both(Fidelity::disguised, Extent::whole)) parse_both(Fidelity::lenient, Extent::whole);
    const std::string source = session_.display_path(unit().source);
    if (!head_->error.empty() || !head_text_.get()) {
      return {{.doubts = {{"unparsed-unit", "Clang cannot read " + source + ": " + head_->error,
                           "Move the code that only GCC accepts into a file of its own."}}}};
    }
    std::set<Doubt> doubts;
    if (!has_base()) {
      const std::string why = base_->error.empty() ? "its preprocessing fails" : base_->error;
      doubts.insert({"unparsed-base", "the base of " + source + " cannot be compiled for comparison: " + why,
                     "Record a run at a newer commit, which then serves as the base."});
      base_ = std::make_unique<Side>();
      base_->error = why;
    }
    PassResult result = plan(Extent::whole).value();
    result.findings.doubts.merge(doubts);
    return result;
  }

  bool has_base() const { return base_->error.empty() && base_text_.get(); }

  std::optional<PassResult> plan(Extent extent) const {
    Comparison comparison{*base_, *head_, view_, session_, state_};
    comparison.is_partial = extent != Extent::whole;
    if (request_.everything_differs) comparison.everything = request_.reason;
    if (has_base() && request_.head && needs_second_opinion()) {
      comparison.disputed = disputed_branches({*base_, lines_kept(base_text_.get().value(), session_)},
                                              {*head_, lines_kept(head_text_.get().value(), session_)}, view_);
    }
    comparison.flags_differ = request_.base && request_.base->preprocessor_flags != unit().preprocessor_flags;
    if (request_.head) comparison.elsewhere = load_record<SymbolChanges>(state_.symbols()).value_or(SymbolChanges{});

    auto result = plan_probes(comparison);
    if (result && request_.must_parse) result->findings.applied = comparison.elsewhere;
    return result;
  }

  // Equal texts prove nothing if the compiler took an edited file from somewhere else, such as a precompiled header.
  bool shows_changed_inputs(const std::string& text) const {
    const auto is_shown = [&](const std::string& input) {
      return !view_.files().contains(input) || contains(text, fs::path(input).filename().string() + '"');
    };
    return llvm::all_of(request_.base->inputs, is_shown) && llvm::all_of(unit().inputs, is_shown);
  }

  // Returns whether both sides compile.
  bool parse_both(Fidelity fidelity, Extent extent) {
    const ParseOptions options{compiler_, session_, view_, fidelity, extent};
    const auto parse = [&](const std::optional<Unit>& side, bool as_base) {
      return side ? parse_side(*side, options, as_base) : std::make_unique<Side>();
    };
    auto base = std::async(std::launch::async, parse, request_.base, true);
    head_ = parse(request_.head, false);
    base_ = base.get();
    return head_->error.empty() && base_->error.empty();
  }

  PassRequest request_;
  const StateFolder state_;
  const Session session_;
  const BaseFiles view_;
  RealCompiler compiler_;
  std::shared_future<std::optional<std::string>> base_text_;
  std::shared_future<std::optional<std::string>> head_text_;
  std::unique_ptr<Side> base_;
  std::unique_ptr<Side> head_;
};

}  // namespace
}  // namespace flakecov

int main(int argc, char** argv) try {
  using namespace flakecov;
  if (argc != 3) {
    std::printf("flakecov-pass, with Clang %s. It is run by flakecov-cc.\n", CLANG_VERSION_STRING);
    return argc == 2 && std::string_view(argv[1]) == "--version" ? 0 : 2;
  }
  Pass pass(load_record<PassRequest>(argv[1]).value());
  save_record(argv[2], pass.run());
  std::_Exit(0);  // freeing two modules takes time
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
