#include "jit/inspect/gdb/symbol_file.h"

#include <elf.h>

#include "jit/inspect/gdb/dwarf.h"

namespace tj::jit {
namespace {

constexpr Elf64_Half kTextSection = 1, kStringSection = 2;

// The header, the sections' contents, then their table. Sections and symbols share one string table.
class ElfWriter {
 public:
  ElfWriter(const uint8_t* text, uint32_t size) : sections_(kStringSection + 1) {
    strings_.text("");
    Elf64_Shdr& section = sections_[kTextSection];
    section.sh_name = add_string(".text");
    section.sh_type = SHT_NOBITS;
    section.sh_flags = SHF_ALLOC | SHF_EXECINSTR;
    section.sh_addr = reinterpret_cast<uintptr_t>(text);
    section.sh_size = size;
  }

  uint32_t add_string(std::string_view text) {
    const uint32_t offset = strings_.size();
    strings_.text(text);
    return offset;
  }

  Elf64_Shdr& add_section(std::string_view name, uint32_t type, const Bytes& contents) {
    return sections_.emplace_back(place(add_string(name), type, contents));
  }

  Bytes finish() {
    sections_[kStringSection] = place(add_string(".strtab"), SHT_STRTAB, strings_);
    Elf64_Ehdr header{};
    std::ranges::copy(std::array<uint8_t, 7>{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                      header.e_ident);
    header.e_type = ET_EXEC;
    header.e_machine = frame_convention().elf_machine;
    header.e_version = EV_CURRENT;
    header.e_shoff = sizeof header + contents_.size();
    header.e_ehsize = sizeof header;
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_shnum = sections_.size();
    header.e_shstrndx = kStringSection;
    Bytes file;
    file.put(header).raw(contents_.view());
    for (const Elf64_Shdr& section : sections_) file.put(section);
    return file;
  }

 private:
  Elf64_Shdr place(uint32_t name, uint32_t type, const Bytes& contents) {
    Elf64_Shdr section{};
    section.sh_name = name;
    section.sh_type = type;
    section.sh_offset = sizeof(Elf64_Ehdr) + contents_.size();
    section.sh_size = contents.size();
    contents_.raw(contents.view()).pad_to(8);
    return section;
  }

  std::vector<Elf64_Shdr> sections_;
  Bytes strings_;
  Bytes contents_;
};

}  // namespace

Bytes symbol_file(const CodeMap& code, const Bytes& frame) {
  ElfWriter elf(code.start, code.size);
  const Elf64_Sym symbol{.st_name = elf.add_string(code.name),
                         .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                         .st_other = STV_DEFAULT,
                         .st_shndx = kTextSection,
                         .st_value = reinterpret_cast<uintptr_t>(code.start),
                         .st_size = code.size};
  Elf64_Shdr& symbols = elf.add_section(".symtab", SHT_SYMTAB, Bytes().put(Elf64_Sym{}, symbol));
  symbols.sh_link = kStringSection;
  symbols.sh_info = 1;  // the first that is not local
  symbols.sh_entsize = sizeof symbol;
  elf.add_section(".debug_frame", SHT_PROGBITS, frame);
  if (!code.lines.empty()) {
    elf.add_section(".debug_abbrev", SHT_PROGBITS, dwarf::abbreviations());
    elf.add_section(".debug_info", SHT_PROGBITS, dwarf::info(code));
    elf.add_section(".debug_line", SHT_PROGBITS, dwarf::lines(code));
  }
  return elf.finish();
}

Bytes unwinding_file(const Bytes& frame) {
  ElfWriter elf(nullptr, 0);
  elf.add_section(".debug_frame", SHT_PROGBITS, frame);
  return elf.finish();
}

}  // namespace tj::jit
