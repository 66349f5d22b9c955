// The exchange with flakecov-pass, the one program that loads Clang.
#pragma once

#include "instrument/records/unit_change.h"

namespace flakecov {

struct PassRequest {
  std::string state;
  std::optional<Unit> base;  // none for a new unit
  std::optional<Unit> head;  // none to learn what a program loses or gains with the whole of `base`
  std::map<std::string, std::string> changed_inputs;  // those of UnitChange that git does not track
  bool everything_differs = false;                    // for a reason that the comparison cannot see
  Change reason;
  bool has_floor = false;      // its machine code will be compared too
  bool only_explains = false;  // it was compiled without probes, and the causes of its differences are wanted
};

// Text to put into a source file. It holds no line break.
struct Insertion {
  std::string file;
  unsigned offset = 0;
  int rank = 0;  // orders the insertions at one offset
  std::string text;

  auto operator<=>(const Insertion&) const = default;
};
FLAKECOV_RECORD(Insertion, file, offset, rank, text)

struct PassResult {
  Findings findings;
  std::set<Insertion> insertions;
  bool reshapes_statements = false;      // it adds braces, an else or a default, which can silence a warning
  std::map<std::string, Change> causes;  // by portable name, where they were asked for
};
FLAKECOV_RECORD(PassResult, findings, insertions, reshapes_statements, causes)

void to_json(Json& json, const PassRequest& request);
void from_json(const Json& json, PassRequest& request);

PassRequest request_for(const Unit& unit, const UnitChange& change, const Session& session, const StateFolder& state);

// Whether the pass is installed, and finds Clang's libraries.
bool can_run_pass();

// A pass that cannot run or dies gives a result that holds a doubt.
PassResult run_pass(const PassRequest& request);

// The macros that probes are written with, which the wrapper defines.
inline constexpr const char* hit_macro = "__FLAKECOV_HIT";
inline constexpr const char* constexpr_hit_macro = "__FLAKECOV_CONSTEXPR_HIT";

}  // namespace flakecov
