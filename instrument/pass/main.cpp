// flakecov-pass REQUEST RESULT: runs the pass on the files of the disk, and with the user's compiler.
#include <clang/Basic/Version.h>

#include <cstdio>

#include "instrument/pass/pass.h"
#include "instrument/records/slot_list.h"

namespace flakecov {
namespace {

bool needs_second_opinion(const RealCompiler& compiler, const Unit& unit) {
  const auto major = compiler.macros.find("__clang_major__");
  const bool is_our_clang = major != compiler.macros.end() && major->second == std::to_string(CLANG_VERSION_MAJOR);
  return !is_our_clang || contains(join(unit.codegen_flags, " "), "-fsanitize");
}

PassResult answer(const PassRequest& request) {
  const StateFolder state(request.state);
  const Session session = load_record<Session>(state.session()).value();
  const BaseFiles files(session, base_copies(session, state, request.changed_inputs), llvm::vfs::getRealFileSystem());
  const Unit& unit = request.head ? *request.head : request.base.value();
  PassSurroundings surroundings{session, files, ask_real_compiler(unit, state)};
  if (needs_second_opinion(surroundings.compiler, unit)) {
    surroundings.preprocess = [&](const Unit& side, bool as_base) {
      return preprocess_for_real(side, as_base ? files.files() : BaseCopies{});
    };
  }
  surroundings.slots_for = [&](const Words& owners) {
    SlotList list(state);
    std::vector<uint32_t> slots;
    for (const std::string& owner : owners) slots.push_back(list.slot_for(owner));
    list.save();
    return slots;
  };
  return compare_with_base(request, surroundings);
}

}  // namespace
}  // namespace flakecov

int main(int argc, char** argv) try {
  using namespace flakecov;
  if (argc != 3) {
    std::printf("flakecov-pass, with Clang %s. It is run by flakecov-cc.\n", CLANG_VERSION_STRING);
    return argc == 2 && std::string_view(argv[1]) == "--version" ? 0 : 2;
  }
  save_record(argv[2], answer(load_record<PassRequest>(argv[1]).value()));
  std::_Exit(0);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
