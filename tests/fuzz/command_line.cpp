#include "instrument/command/compiler_command.h"
#include "instrument/command/depfile.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace flakecov;
  const std::string text(reinterpret_cast<const char*>(data), size);
  depfile_inputs(depfile_without(text, "prelude.h"));
  // A response file could name anything on this machine.
  Words words = split("g++ " + replace_all(text, "@", ""), ' ');
  if (const auto command = CompilerCommand::parse(words, "/nowhere")) {
    for (const Unit& unit : command->units()) {
      command->depfile(unit);
      command->arguments_for(unit);
    }
  }
  return 0;
}
