#include "instrument/objects/atoms.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <set>

#include "runtime/hits.h"
#include "support/text.h"

namespace flakecov {
namespace {

bool is_bookkeeping(std::string_view name) {
  if (name == FLAKECOV_WINDOW_SECTION || contains(name, "__flakecov_hits") || contains(name, "__flakecov_probed"))
    return true;
  return starts_with_any(
      name, {"_sub_I_", "_sub_D_", "asan.module_", "hwasan.", "tsan.module_", "msan.module_", "sancov.module_",
             "asan_globals", "hwasan_globals", "__odr_asan", "___asan_", "__gcov", "__llvm_", "__sancov_",
             "__patchable_function_entries", "__mcount_loc", ".sframe", ".note.gnu.property"});
}

bool holds_literals(const Section& section) {
  return section.has_flag(SHF_MERGE) && section.header.sh_entsize > 0 && section.relocations.empty() &&
         has_usual_name(section);
}

AtomKind kind_of(const Object& object, const Section& section, const std::vector<size_t>& names) {
  const auto all_names = [&](const auto& test) {
    return std::ranges::all_of(names, [&](size_t index) { return test(object.symbols[index]); });
  };
  if (is_bookkeeping(section.name) ||
      (!names.empty() && all_names([](const Symbol& symbol) { return is_bookkeeping(symbol.name); }))) {
    return AtomKind::bookkeeping;
  }
  const auto is_entry = [](const Symbol& symbol) {
    return symbol.is_function() && !(symbol.is_local() && contains(symbol.name, ".cold"));
  };
  if (section.has_flag(SHF_EXECINSTR) && !names.empty() && all_names(is_entry)) return AtomKind::function;
  if (!has_usual_name(section)) return AtomKind::root;
  const bool is_read_only = !section.has_flag(SHF_WRITE | SHF_EXECINSTR) || section.name.starts_with(".data.rel.ro");
  return names.empty() || (is_read_only && all_names(std::mem_fn(&Symbol::is_local))) ? AtomKind::constant
                                                                                      : AtomKind::data;
}

// Without optimisation, GCC leaves all literals in .rodata, and refers to each by its start. With it, code may reach
// beyond what it names. Clang keeps the pointers that exception tables need in .data.
std::map<size_t, std::set<uint64_t>> references_into_pools(const Object& object) {
  const bool is_optimised = std::ranges::any_of(
      object.sections, [](const Section& section) { return holds_literals(section) && section.has_flag(SHF_ALLOC); });
  std::map<size_t, std::set<uint64_t>> offsets;
  for (const Section& from : object.sections) {
    if (!from.has_flag(SHF_ALLOC)) continue;
    for (const Elf64_Rela& relocation : from.relocations) {
      const size_t target = object.target_of(relocation).section;
      const std::string& name = object.sections[target].name;
      if ((name == ".rodata" && !is_optimised) || (name == ".data" && from.name.starts_with(".gcc_except_table"))) {
        offsets[target].insert(object.target_offset(from, relocation));
      }
    }
  }
  return offsets;
}

// Else the bytes hold the end of one, or are a floating-point number, which is rarely valid UTF-8.
bool may_start_string(std::string_view pool, uint64_t begin, uint64_t end) {
  const std::string_view bytes = pool.substr(begin, end - begin);
  if (bytes.find('\0') != std::string_view::npos) return false;
  if ((bytes.size() != sizeof(float) && bytes.size() != sizeof(double)) || begin % bytes.size() != 0) return true;
  int continuations = 0;
  for (const char byte : bytes) {
    const int leading_ones = std::countl_one(static_cast<uint8_t>(byte));
    if ((leading_ones == 1) != (continuations > 0)) return false;
    continuations = leading_ones > 1 ? leading_ones - 1 : continuations - leading_ones;
  }
  return true;
}

}  // namespace

bool has_usual_name(const Section& section) {
  return starts_with_any(section.name, {".text", ".data", ".rodata", ".bss", ".tdata", ".tbss", ".gcc_except_table",
                                        ".ltext", ".ldata", ".lrodata", ".lbss"});
}

bool is_unwind_table(const Section& section) { return section.name == ".eh_frame"; }

Atoms::Atoms(const Object& object) {
  std::vector<std::vector<size_t>> names(object.sections.size());
  for (size_t index = 0; index < object.symbols.size(); ++index) {
    const Symbol& symbol = object.symbols[index];
    const bool is_label = symbol.is_local() && (symbol.type() == STT_NOTYPE || symbol.type() == STT_SECTION ||
                                                symbol.name.starts_with(".L"));
    if (!is_label) names[symbol.section].push_back(index);
  }
  auto pools = references_into_pools(object);
  for (size_t index = 0; index < object.sections.size(); ++index) {
    first_of_section_.push_back(atoms_.size());
    const Section& section = object.sections[index];
    if (!section.has_flag(SHF_ALLOC) || is_unwind_table(section)) continue;
    const AtomKind kind = kind_of(object, section, names[index]);
    if (kind == AtomKind::constant && holds_literals(section)) continue;
    atoms_.push_back({index, 0, section.header.sh_size, kind, std::move(names[index])});
    if (kind != AtomKind::constant || !atoms_.back().symbols.empty()) continue;
    for (const uint64_t offset : pools[index]) {
      const uint64_t begin = atoms_.back().begin;
      // A reference to the tail of a string does not end that string.
      if (offset >= section.bytes.size() || may_start_string(section.bytes, begin, offset)) continue;
      atoms_.back().end = offset;
      atoms_.push_back({index, offset, section.header.sh_size, kind});
    }
  }
  first_of_section_.push_back(atoms_.size());
}

std::optional<size_t> Atoms::at(size_t section, int64_t offset) const {
  const auto first = atoms_.begin() + static_cast<std::ptrdiff_t>(first_of_section_[section]);
  const auto end = atoms_.begin() + static_cast<std::ptrdiff_t>(first_of_section_[section + 1]);
  if (first == end) return std::nullopt;
  const auto after = std::ranges::upper_bound(first + 1, end, std::max<int64_t>(offset, 0), {}, &Atom::begin);
  return after - 1 - atoms_.begin();
}

}  // namespace flakecov
