// flakecov-pass REQUEST RESULT: compares one unit with its base, and says where its probes go.
#include <clang/Basic/Version.h>

#include <cstdio>
#include <future>

#include "instrument/pass/front/parse.h"
#include "instrument/pass/plan/planner.h"
#include "instrument/pass/screen/screen.h"
#include "support/process.h"

namespace flakecov {
namespace {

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
    const bool screens = may_be_screened();
    const auto preprocess = [&](const std::optional<Unit>& side, const BaseFiles* view) {
      const bool is_needed = side && request_.head && (screens || needs_second_opinion());
      return std::async(std::launch::async, [=] { return is_needed ? preprocess_for_real(*side, view) : ""; }).share();
    };
    const auto base_text = preprocess(request_.base, &view_);
    const auto head_text = preprocess(request_.head, nullptr);
    if (screens && base_text.get() && head_text.get() && shows_changed_inputs(*base_text.get() + *head_text.get()) &&
        differs_only_in_unused_declarations(*base_text.get(), *head_text.get(), unit().language == "c++", session_)) {
      return {};
    }

    parse_both(Fidelity::disguised);
    if (!head_->error.empty() || !base_->error.empty()) parse_both(Fidelity::lenient);
    const std::string source = session_.display_path(unit().source);
    if (!head_->error.empty() || !head_text.get()) {
      return {{.doubts = {{"unparsed-unit", "Clang cannot read " + source + ": " + head_->error,
                           "Move the code that only GCC accepts into a file of its own."}}}};
    }

    std::set<Doubt> doubts;
    if (!base_->error.empty() || !base_text.get()) {
      const std::string why = base_->error.empty() ? "its preprocessing fails" : base_->error;
      doubts.insert({"unparsed-base", "the base of " + source + " cannot be compiled for comparison: " + why,
                     "Record a run at a newer commit, which then serves as the base."});
      base_ = std::make_unique<Side>();
    }
    Comparison comparison{*base_, *head_, view_, session_, state_};
    if (request_.everything_differs) comparison.everything = request_.reason;
    if (doubts.empty() && request_.head && needs_second_opinion()) {
      comparison.disputed = disputed_branches({*base_, lines_kept(*base_text.get(), session_)},
                                              {*head_, lines_kept(*head_text.get(), session_)}, view_);
    }
    comparison.flags_differ = request_.base && request_.base->preprocessor_flags != unit().preprocessor_flags;
    if (request_.head) comparison.elsewhere = load_record<SymbolChanges>(state_.symbols()).value_or(SymbolChanges{});

    PassResult result = plan_probes(comparison);
    result.findings.doubts.merge(doubts);
    if (request_.must_parse) result.findings.applied = comparison.elsewhere;
    return result;
  }

 private:
  const Unit& unit() const { return request_.head ? *request_.head : request_.base.value(); }

  bool needs_second_opinion() const {
    const auto major = compiler_.macros.find("__clang_major__");
    const bool is_our_clang = major != compiler_.macros.end() && major->second == std::to_string(CLANG_VERSION_MAJOR);
    return !is_our_clang || contains(join(unit().codegen_flags, " "), "-fsanitize");
  }

  // An edit to the source itself nearly always counts, and waiting for the screen would only delay the parse.
  bool may_be_screened() const {
    return request_.base && request_.head && !request_.must_parse && !request_.everything_differs &&
           !view_.files().contains(unit().source) && environment_value("FLAKECOV_NO_SHORTCUTS").empty();
  }

  // Equal texts prove nothing if the compiler took an edited file from somewhere else, such as a precompiled header.
  bool shows_changed_inputs(const std::string& text) const {
    const auto is_shown = [&](const std::string& input) {
      return !view_.files().contains(input) || contains(text, fs::path(input).filename().string() + '"');
    };
    return llvm::all_of(request_.base->inputs, is_shown) && llvm::all_of(unit().inputs, is_shown);
  }

  void parse_both(Fidelity fidelity) {
    const auto parse = [&](const std::optional<Unit>& side, const BaseFiles* view) {
      return side ? parse_side(*side, compiler_, fidelity, session_, view) : std::make_unique<Side>();
    };
    auto base = std::async(std::launch::async, parse, request_.base, &view_);
    head_ = parse(request_.head, nullptr);
    base_ = base.get();
  }

  PassRequest request_;
  const StateFolder state_;
  const Session session_;
  const BaseFiles view_;
  RealCompiler compiler_;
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
