#include "instrument/pass/pass.h"

#include <llvm/Support/BuryPointer.h>

#include <future>

#include "instrument/command/flag_table.h"
#include "instrument/pass/front/parse.h"
#include "instrument/pass/plan/explanations.h"
#include "instrument/pass/plan/planner.h"

namespace flakecov {
namespace {

class Pass : PassSurroundings {
 public:
  Pass(PassRequest request, const PassSurroundings& surroundings)
      : PassSurroundings(surroundings), request_(std::move(request)) {
    // Only the preprocessor's flags are taken from the base: a change in the others counts for the whole unit.
    if (request_.base && request_.head) {
      Unit base = *request_.head;
      base.source = request_.base->source;
      base.inputs = request_.base->inputs;
      base.preprocessor_flags = request_.base->preprocessor_flags;
      request_.base = base;
    }
  }

  PassResult run() {
    const auto second_opinion = [&](const std::optional<Unit>& side, bool as_base) {
      const bool is_needed = side && request_.head && preprocess;
      return std::async(std::launch::async, [=, this] { return is_needed ? preprocess(*side, as_base) : ""; });
    };
    base_text_ = second_opinion(request_.base, true);
    head_text_ = second_opinion(request_.head, false);
    // Nearly half of a C++ unit's parse goes into the bodies of the standard library's functions. They can differ only
    // if something differs that they can see or call: a declaration, a template, a constant, a lambda.
    if (seems_to_edit_only_bodies() && parse_both(Fidelity::disguised, Extent::without_library) &&
        edits_only_bodies() && base_text_.get() && head_text_.get()) {
      if (auto result = plan(Extent::without_library)) return std::move(*result);
    }
    return compare_in_full();
  }

 private:
  const Unit& unit() const { return request_.head ? *request_.head : request_.base.value(); }

  bool has_same_command() const {
    return request_.base && request_.head && !request_.everything_differs && request_.base->source == unit().source &&
           request_.base->preprocessor_flags == unit().preprocessor_flags;
  }

  // A header may have come or gone that the unit only asks about, or that hides another.
  bool has_same_files() const {
    return llvm::all_of(session.changed, [](const auto& file) {
      return file.second.status == FileStatus::modified || !language_of(file.first, false).ends_with("-header");
    });
  }

  Words inputs() const {
    Words both = unit().inputs;
    append(both, request_.base.value().inputs);
    return both;
  }

  // A guess from the text, which only decides whether the short parse is tried.
  bool seems_to_edit_only_bodies() const {
    if (!request_.has_floor || request_.only_explains || unit().language != "c++" || !has_same_command() ||
        session.granularity == Granularity::whole_class) {
      return false;
    }
    const auto is_indented = [](const auto& line) { return line.second.empty() || std::isspace(line.second[0]) != 0; };
    return llvm::all_of(inputs(), [&](const std::string& file) {
      return file == unit().source ? llvm::all_of(files.edited_lines(file), is_indented) : files.hunks(file).empty();
    });
  }

  bool edits_only_bodies() const {
    return has_same_command() && has_same_files() && only_bodies_differ(*base_, *head_, inputs(), files);
  }

  PassResult compare_in_full() {
    if (!parse_both(Fidelity::disguised, Extent::whole)) parse_both(Fidelity::lenient, Extent::whole);
    const std::string source = session.display_path(unit().source);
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
    Comparison comparison{*base_, *head_, files, session, slots_for};
    comparison.is_partial = extent != Extent::whole;
    comparison.only_bodies_differ = edits_only_bodies();
    comparison.only_explains = request_.only_explains;
    if (request_.everything_differs) comparison.everything = request_.reason;
    if (has_base() && request_.head && preprocess) {
      comparison.disputed = disputed_branches({*base_, lines_kept(base_text_.get().value(), session)},
                                              {*head_, lines_kept(head_text_.get().value(), session)}, files);
    }
    comparison.flags_differ = request_.base && request_.base->preprocessor_flags != unit().preprocessor_flags;
    return plan_probes(comparison);
  }

  // Returns whether both sides compile.
  bool parse_both(Fidelity fidelity, Extent extent) {
    const ParseOptions options{compiler, session, files, fidelity, extent};
    const auto parse = [&](const std::optional<Unit>& side, bool as_base) {
      return side ? parse_side(*side, options, as_base) : std::make_unique<Side>();
    };
    auto base = std::async(std::launch::async, parse, request_.base, true);
    head_ = parse(request_.head, false);
    base_ = base.get();
    return head_->error.empty() && base_->error.empty();
  }

  PassRequest request_;
  std::shared_future<std::optional<std::string>> base_text_;
  std::shared_future<std::optional<std::string>> head_text_;
  std::unique_ptr<Side> base_;
  std::unique_ptr<Side> head_;
};

}  // namespace

PassResult compare_with_base(PassRequest request, const PassSurroundings& surroundings) {
  auto pass = std::make_unique<Pass>(std::move(request), surroundings);
  PassResult result = pass->run();
  llvm::BuryPointer(std::move(pass));  // freeing two modules takes time
  return result;
}

}  // namespace flakecov
