#include "instrument/objects/entry_probes.h"

#include <algorithm>
#include <cstring>

#include "instrument/objects/atoms.h"
#include "instrument/objects/probe_stubs.h"
#include "runtime/hits.h"

namespace flakecov {
namespace {

constexpr const char* hits_symbol = "__flakecov_entry_hits";
constexpr const char* window_symbol = "__flakecov_entry_window";

uint64_t round_up(uint64_t size, uint64_t alignment) { return (size + alignment - 1) / alignment * alignment; }

size_t add_hidden_symbol(Object& object, const char* name, size_t section = 0) {
  const Elf64_Sym entry{.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT), .st_other = STV_HIDDEN};
  object.symbols.push_back({name, entry, section});
  return object.symbols.size() - 1;
}

struct Layout {
  std::map<uint64_t, uint64_t> stubs;  // by the old offsets of their functions
  uint64_t shift = 0;                  // of the code
};

// What precedes the first function is read through pointers to it, as -fsanitize=function does.
Layout put_stubs_in_front(const Elf64_Ehdr& file, Section& section, Layout layout, SymbolOffset slot,
                          SymbolOffset was_hit) {
  constexpr uint64_t largest_alignment = 1 << 16;
  if (section.header.sh_addralign > largest_alignment || layout.stubs.rbegin()->first > section.bytes.size()) {
    throw UnusableObject("a function of it lies in an odd place");
  }
  const uint64_t alignment = std::max<uint64_t>(section.header.sh_addralign, 4);
  const uint64_t room = round_up(stub_size(file), alignment);
  Section front{.bytes = section.bytes.substr(0, layout.stubs.begin()->first)};
  layout.shift = round_up(front.bytes.size(), alignment) + room * layout.stubs.size();
  for (auto& [function, stub] : layout.stubs) {
    stub = front.bytes.size();
    append_stub(file, front, slot, was_hit, function + layout.shift);
    front.bytes.resize(stub + room);
  }
  front.bytes.resize(layout.shift);
  section.bytes.insert(0, front.bytes);
  for (Elf64_Rela& relocation : section.relocations) relocation.r_offset += layout.shift;
  section.relocations.insert(section.relocations.begin(), front.relocations.begin(), front.relocations.end());
  return layout;
}

// The assembler works out the address of a static function of the same section, and leaves no relocation. It must be
// the one that all other code gets. The instruction is `lea displacement(%rip), register`.
void redirect_own_addresses(Section& section, const Layout& layout) {
  constexpr size_t length = 7;
  std::string& code = section.bytes;
  for (size_t start = layout.shift; start + length <= code.size(); ++start) {
    if ((code[start] & 0xfb) != 0x48 || code[start + 1] != '\x8d' || (code[start + 2] & 0xc7) != 0x05) continue;
    int32_t displacement = 0;
    std::memcpy(&displacement, &code[start + 3], sizeof displacement);
    const auto stub = layout.stubs.find(start + length + displacement - layout.shift);
    if (displacement == 0 || stub == layout.stubs.end()) continue;
    displacement = static_cast<int32_t>(stub->second - (start + length));
    std::memcpy(&code[start + 3], &displacement, sizeof displacement);
  }
}

// The entries of a jump table count from the table's start, so they may only seem to point at a function.
bool may_point_at_function(const Object& object, const Section& from, const Elf64_Rela& relocation) {
  const unsigned type = ELF64_R_TYPE(relocation.r_info);
  const bool is_pointer = type == R_X86_64_64 || type == R_AARCH64_ABS64;
  return from.has_flag(SHF_ALLOC) && !is_unwind_table(from) && from.name != ".sframe" &&
         !from.has_flag(SHF_LINK_ORDER) &&
         (from.has_flag(SHF_EXECINSTR) || is_pointer || object.target_of(relocation).is_function());
}

uint64_t new_value(const Symbol& symbol, const Layout& layout) {
  // AArch64 marks the start of instructions with $x.
  if (symbol.type() == STT_SECTION || (symbol.name.starts_with("$x") && symbol.entry.st_value == 0))
    return symbol.entry.st_value;
  return symbol.is_function() ? layout.stubs.at(symbol.entry.st_value) : symbol.entry.st_value + layout.shift;
}

void follow_moved_code(Object& object, const std::map<size_t, Layout>& layouts) {
  for (Section& from : object.sections) {
    for (Elf64_Rela& relocation : from.relocations) {
      const Symbol& symbol = object.target_of(relocation);
      const auto layout = layouts.find(symbol.section);
      // The linker may choose another unit's definition of a global symbol.
      if (layout == layouts.end() || !symbol.is_local()) continue;
      const uint64_t old_target = object.target_offset(from, relocation);
      const auto stub = layout->second.stubs.find(old_target);
      const bool is_entry = stub != layout->second.stubs.end() && may_point_at_function(object, from, relocation);
      const uint64_t target = is_entry ? stub->second : old_target + layout->second.shift;
      const uint64_t symbol_moves_by = new_value(symbol, layout->second) - symbol.entry.st_value;
      relocation.r_addend = static_cast<int64_t>(relocation.r_addend + (target - old_target) - symbol_moves_by);
    }
  }
}

void move_symbols(Object& object, const std::map<size_t, Layout>& layouts) {
  std::vector<Symbol> bodies;
  for (Symbol& symbol : object.symbols) {
    const auto found = layouts.find(symbol.section);
    if (found == layouts.end()) continue;
    const Layout& layout = found->second;
    const uint64_t body = symbol.entry.st_value + layout.shift;
    symbol.entry.st_value = new_value(symbol, layout);
    if (!symbol.is_function()) continue;
    if (layout.stubs.size() == 1) {
      symbol.entry.st_size += body - symbol.entry.st_value;
      continue;
    }
    // Other stubs lie between this one and its code.
    bodies.push_back(
        {symbol.name,
         {.st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC), .st_value = body, .st_size = symbol.entry.st_size},
         symbol.section});
    symbol.entry.st_size = stub_size(object.header);
  }
  object.symbols.insert(object.symbols.end(), bodies.begin(), bodies.end());
}

}  // namespace

ProbeWindow::ProbeWindow(const Elf64_Ehdr& model, uint32_t lowest_slot, uint32_t highest_slot)
    : model_(model),
      page_size_(model.e_machine == EM_X86_64 ? FLAKECOV_X86_PAGE_SIZE : FLAKECOV_LARGEST_PAGE_SIZE),
      first_slot_(lowest_slot - lowest_slot % page_size_),
      size_(round_up(highest_slot + 1, page_size_) - first_slot_) {}

Object ProbeWindow::object() const {
  Object object = empty_object(model_);
  constexpr uint64_t writable = SHF_ALLOC | SHF_WRITE;
  object.sections.push_back(
      {".bss", {.sh_type = SHT_NOBITS, .sh_flags = writable, .sh_size = size_, .sh_addralign = page_size_}});
  const size_t hits = add_hidden_symbol(object, hits_symbol, object.sections.size() - 1);

  flakecov_window window{};
  std::memset(&window, 0, sizeof window);
  window.first_slot = first_slot_;
  window.size = size_;
  const unsigned pointer = model_.e_machine == EM_X86_64 ? R_X86_64_64 : R_AARCH64_ABS64;
  object.sections.push_back({FLAKECOV_WINDOW_SECTION,
                             {.sh_type = SHT_PROGBITS, .sh_flags = writable, .sh_addralign = alignof(flakecov_window)},
                             std::string(reinterpret_cast<const char*>(&window), sizeof window),
                             {{offsetof(flakecov_window, hits), ELF64_R_INFO(hits, pointer), 0}}});
  add_hidden_symbol(object, window_symbol, object.sections.size() - 1);
  return object;
}

void add_entry_probes(Object& object, const std::map<size_t, uint32_t>& slots, const ProbeWindow& window) {
  std::map<size_t, Layout> layouts;
  for (const Symbol& symbol : object.symbols) {
    if (symbol.is_function() && slots.contains(symbol.section)) layouts[symbol.section].stubs[symbol.entry.st_value];
  }
  const size_t hits = add_hidden_symbol(object, hits_symbol);
  const SymbolOffset was_hit{add_hidden_symbol(object, window_symbol), offsetof(flakecov_window, was_hit)};
  for (auto& [index, layout] : layouts) {
    Section& section = object.sections[index];
    layout = put_stubs_in_front(object.header, section, layout, {hits, slots.at(index) - window.first_slot()}, was_hit);
    if (object.header.e_machine == EM_X86_64) redirect_own_addresses(section, layout);
  }
  follow_moved_code(object, layouts);
  move_symbols(object, layouts);
}

}  // namespace flakecov
