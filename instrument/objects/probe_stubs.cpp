#include "instrument/objects/probe_stubs.h"

namespace flakecov {
namespace {

void append_word(Section& section, uint64_t word) {
  for (int shift = 0; shift < 32; shift += 8) section.bytes += static_cast<char>(word >> shift);
}

void relocate_next(Section& section, unsigned type, SymbolOffset target) {
  section.relocations.push_back({section.bytes.size(), ELF64_R_INFO(target.symbol, type), target.offset});
}

void append_x86_64_stub(Section& section, SymbolOffset slot, SymbolOffset was_hit, uint64_t function) {
  const auto with_byte_at = [&](const char* opcode, SymbolOffset target, char value) {
    section.bytes += opcode;
    relocate_next(section, R_X86_64_PC32, {target.symbol, target.offset - 5});  // from the instruction's end
    append_word(section, 0);
    section.bytes += value;
  };
  const auto jump = [&](const char* opcode) {
    section.bytes += opcode;
    append_word(section, function - (section.bytes.size() + 4));
  };
  section.bytes += "\xf3\x0f\x1e\xfa";   // endbr64
  with_byte_at("\x80\x3d", slot, 0);     // cmpb
  jump("\x0f\x85");                      // jne
  with_byte_at("\xc6\x05", was_hit, 1);  // movb
  with_byte_at("\xc6\x05", slot, 1);     // movb
  jump("\xe9");                          // jmp
}

void append_aarch64_stub(Section& section, SymbolOffset slot, SymbolOffset was_hit, uint64_t function) {
  const auto with_byte_at = [&](uint32_t instruction, SymbolOffset target) {
    relocate_next(section, R_AARCH64_ADR_PREL_PG_HI21, target);
    append_word(section, 0x90000010);  // adrp x16
    relocate_next(section, R_AARCH64_LDST8_ABS_LO12_NC, target);
    append_word(section, instruction);
  };
  append_word(section, 0xd50324df);   // bti jc
  with_byte_at(0x39400211, slot);     // ldrb w17, [x16]
  append_word(section, 0x350000d1);   // cbnz w17, to the last instruction
  append_word(section, 0x52800031);   // mov w17, 1
  with_byte_at(0x39000211, was_hit);  // strb w17, [x16]
  with_byte_at(0x39000211, slot);
  const uint64_t words = (function - section.bytes.size()) / 4;
  if (words >= 1 << 25) throw UnusableObject("a section of it is too long to jump across");
  append_word(section, 0x14000000 | words);  // b
}

}  // namespace

size_t stub_size(const Elf64_Ehdr& file) { return file.e_machine == EM_X86_64 ? 36 : 40; }

void append_stub(const Elf64_Ehdr& file, Section& section, SymbolOffset slot, SymbolOffset was_hit, uint64_t function) {
  (file.e_machine == EM_X86_64 ? append_x86_64_stub : append_aarch64_stub)(section, slot, was_hit, function);
}

}  // namespace flakecov
