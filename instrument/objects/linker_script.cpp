#include "instrument/objects/linker_script.h"

#include <algorithm>

#include "support/text.h"

namespace flakecov {
namespace {

Words exactly_named(std::string_view script) {
  Words names{".text", ".rodata", ".data", ".bss", ".tdata", ".tbss", ".gcc_except_table"};
  std::erase_if(names, [&](const std::string& name) {
    return !contains(script, name) || contains(script, name + "*") || contains(script, name + ".*");
  });
  return names;
}

}  // namespace

bool names_sections_exactly(std::string_view script) { return !exactly_named(script).empty(); }

bool rename_sections_for(std::string_view script, Object& object) {
  bool any = false;
  for (const std::string& name : exactly_named(script)) {
    for (Section& section : object.sections) {
      // These have names of their own in a plain build too.
      if (section.group != 0 || section.has_flag(SHF_MERGE) || section.name.starts_with(".data.rel")) continue;
      if (!section.name.starts_with(name + ".") || contains(script, section.name)) continue;
      section.name = name;
      any = true;
    }
  }
  return any;
}

}  // namespace flakecov
