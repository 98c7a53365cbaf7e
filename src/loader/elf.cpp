#include "loader/elf.h"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>

#include <array>
#include <cstring>
#include <memory>

#include "base/lists.h"
#include "base/paths.h"
#include "base/units.h"
#include "system/descriptor.h"
#include "system/files.h"

// The linker defines it: this program's own header.
extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace ais {
namespace {

constexpr std::uint64_t kMaxDynamicEntries = 4096;
constexpr std::uint64_t kMaxTableBytes = 128 * kMiB;
constexpr std::size_t kMaxVersions = 4096;

class Image {
 public:
  explicit Image(const std::string& path) : info_(file_info(path)) {
    if (info_->type != FileType::regular) return;  // opening a device can have effects
    file_ = Descriptor::open(path, O_RDONLY);
    if (!file_ || !has_sane_counts()) return;
    elf_version(EV_CURRENT);
    elf_.reset(elf_begin(file_.get(), ELF_C_READ, nullptr));
    if (gelf_getehdr(elf_.get(), &header_) == nullptr) elf_.reset();
    for (int index = 0; elf_ && index < header_.e_phnum; ++index) {
      if (gelf_getphdr(elf_.get(), index, &segments_.emplace_back()) == nullptr) elf_.reset();
    }
  }

  [[nodiscard]] Elf* elf() const { return elf_.get(); }
  [[nodiscard]] const GElf_Ehdr& header() const { return header_; }
  [[nodiscard]] const std::vector<GElf_Phdr>& segments() const { return segments_; }
  [[nodiscard]] std::uint64_t size() const { return info_->size; }

  [[nodiscard]] std::string why_unreadable() const {
    if (info_ && info_->type != FileType::regular) return "is not a regular file";
    return file_ ? "" : "cannot be read: " + errno_text(info_ ? file_.error() : info_.error);
  }

  [[nodiscard]] std::string bytes_at(std::uint64_t offset, std::size_t count) const {
    std::string bytes(count, '\0');
    bytes.resize(file_.read_at(offset, bytes));
    return bytes;
  }

  [[nodiscard]] std::string string_at(std::uint64_t offset) const {
    auto text = bytes_at(offset, 256);
    if (text.find('\0') == std::string::npos) text = bytes_at(offset, 32 * kKiB);
    return text.substr(0, text.find('\0'));
  }

  /// The loader finds its tables by address, and so must we, or a file could show us other ones.
  [[nodiscard]] std::optional<std::uint64_t> offset_of(std::uint64_t address) const {
    std::optional<std::uint64_t> offset;
    for (const auto& segment : segments_) {
      if (segment.p_type == PT_LOAD && address >= segment.p_vaddr && address - segment.p_vaddr < segment.p_filesz) {
        offset = segment.p_offset + (address - segment.p_vaddr);
      }
    }
    return offset;
  }

  /// Calls `visit` with the data of each section of a type, and a lookup in its string table.
  template <class Visit>
  void for_each_table(std::uint32_t type, Visit visit) const {
    for (Elf_Scn* section = elf_nextscn(elf(), nullptr); section != nullptr; section = elf_nextscn(elf(), section)) {
      GElf_Shdr table{};
      GElf_Shdr names{};
      if (gelf_getshdr(section, &table) == nullptr || table.sh_type != type) continue;
      if (gelf_getshdr(elf_getscn(elf(), table.sh_link), &names) == nullptr) continue;
      if (std::max(table.sh_size, names.sh_size) > kMaxTableBytes ||
          ((table.sh_flags | names.sh_flags) & SHF_COMPRESSED) != 0) {
        continue;
      }
      Elf_Data* data = elf_getdata(section, nullptr);
      if (data == nullptr) continue;
      visit(data, [&](std::size_t offset) {
        const char* name = elf_strptr(elf(), table.sh_link, offset);
        return std::string_view(name != nullptr ? name : "");
      });
    }
  }

 private:
  /// libelf allocates for each section, and the extended count can claim billions.
  [[nodiscard]] bool has_sane_counts() const {
    ElfW(Ehdr) raw{};
    const auto length = file_.read_at(0, {reinterpret_cast<char*>(&raw), sizeof raw});
    return length == sizeof raw && raw.e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
           (raw.e_shnum != 0 || raw.e_shoff == 0);
  }

  OrErrno<FileInfo> info_;
  Descriptor file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
  std::vector<GElf_Phdr> segments_;
};

std::string machine_name(unsigned machine) {
  for (const auto& [number, name] : {std::pair{EM_X86_64, "x86-64"},
                                     {EM_386, "32-bit x86"},
                                     {EM_AARCH64, "AArch64"},
                                     {EM_ARM, "32-bit Arm"},
                                     {EM_PPC64, "POWER"},
                                     {EM_RISCV, "RISC-V"},
                                     {EM_S390, "s390"}}) {
    if (machine == static_cast<unsigned>(number)) return name;
  }
  return formatted("ELF machine {}", machine);
}

/// What the first bytes say, if they rule out a program or library for this machine.
std::optional<ElfFile> judge_start(std::string_view start) {
  if (start.starts_with("#!")) {
    return ElfFile{ElfKind::script, "is a script", std::string(trimmed(before(start.substr(2), "\n")))};
  }
  if (!start.starts_with(ELFMAG)) {
    const bool for_linker =
        contains(start, "GNU ld script") || start.starts_with("INPUT") || start.starts_with("GROUP");
    if (for_linker) return ElfFile{ElfKind::linker_script, "is a linker script, not an ELF file"};
    return ElfFile{ElfKind::not_elf, start.empty() ? "is empty, not an ELF file" : "is not an ELF file"};
  }
  constexpr std::size_t kMachineOffset = offsetof(ElfW(Ehdr), e_machine);
  if (start.size() < sizeof(Elf32_Ehdr)) return ElfFile{ElfKind::damaged, "is truncated within its ELF header"};
  const auto byte = [&](std::size_t index) -> unsigned { return static_cast<unsigned char>(start[index]); };
  const bool big_endian = byte(EI_DATA) == ELFDATA2MSB;
  const auto half = [&](std::size_t at) {
    return byte(at + (big_endian ? 0 : 1)) << 8 | byte(at + (big_endian ? 1 : 0));
  };
  const auto machine = half(kMachineOffset);
  const auto type = half(offsetof(ElfW(Ehdr), e_type));
  if (machine == EM_AMDGPU || machine == EM_CUDA || machine == EM_BPF || (type != ET_EXEC && type != ET_DYN)) {
    return ElfFile{ElfKind::no_image, "is an object file or GPU code, not a program or shared library"};
  }
  if (machine != __ehdr_start.e_machine || byte(EI_CLASS) != __ehdr_start.e_ident[EI_CLASS]) {
    return ElfFile{ElfKind::foreign,
                   formatted("is for another architecture: {}, {}-bit, and this machine is {}", machine_name(machine),
                             byte(EI_CLASS) == ELFCLASS32 ? 32 : 64, machine_name(__ehdr_start.e_machine))};
  }
  return std::nullopt;
}

std::optional<std::vector<GElf_Dyn>> dynamic_entries(const Image& image, std::uint64_t address) {
  const auto offset = image.offset_of(address);
  if (!offset) return std::nullopt;
  const auto bytes =
      std::min(image.size() - *offset, kMaxDynamicEntries * sizeof(GElf_Dyn)) / sizeof(GElf_Dyn) * sizeof(GElf_Dyn);
  Elf_Data* data = elf_getdata_rawchunk(image.elf(), static_cast<std::int64_t>(*offset), bytes, ELF_T_DYN);
  std::vector<GElf_Dyn> entries;
  for (GElf_Dyn entry{}; gelf_getdyn(data, static_cast<int>(entries.size()), &entry) != nullptr;
       entries.push_back(entry)) {
    if (entry.d_tag == DT_NULL) return entries;
  }
  return std::nullopt;
}

ElfFile read_dynamic(const Image& image, std::uint64_t address, ElfFile file) {
  const auto entries = dynamic_entries(image, address).value_or(std::vector<GElf_Dyn>{});
  const auto* table = first(entries, [](const GElf_Dyn& entry) { return entry.d_tag == DT_STRTAB; });
  const auto strings = table != nullptr ? image.offset_of(table->d_un.d_ptr) : std::nullopt;
  if (!strings) return {ElfKind::damaged, "has a damaged dynamic table"};
  bool is_program = image.header().e_type == ET_EXEC;
  std::string search_path;
  for (const auto& entry : entries) {
    const auto text = [&] { return image.string_at(*strings + entry.d_un.d_val); };
    if (entry.d_tag == DT_NEEDED) file.needed.push_back(text());
    if (entry.d_tag == DT_SONAME) file.soname = text();
    if (entry.d_tag == DT_RUNPATH || (entry.d_tag == DT_RPATH && search_path.empty())) search_path = text();
    file.has_auditor |= entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT;
    is_program |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0;
  }
  for (const auto folder : split(search_path, ':')) file.runpaths.emplace_back(folder);
  if (is_program && file.interpreter.empty()) {
    file.kind = ElfKind::static_program;
  } else {
    file.kind = is_program || (!file.interpreter.empty() && file.soname.empty()) ? ElfKind::program : ElfKind::library;
  }
  return file;
}

}  // namespace

ElfFile inspect_elf(const std::string& path) {
  const Image image(path);
  if (auto reason = image.why_unreadable(); !reason.empty()) return {ElfKind::unreadable, std::move(reason)};
  if (auto verdict = judge_start(image.bytes_at(0, 256))) return *verdict;
  if (image.elf() == nullptr) return {ElfKind::damaged, "is truncated or damaged within its ELF headers"};

  // x86 takes a file that says nothing about its stack to want an executable one.
  ElfFile file{.kind = ElfKind::static_program, .executable_stack = image.header().e_machine == EM_X86_64};
  const GElf_Phdr* dynamic = nullptr;
  for (const auto& segment : image.segments()) {
    if (segment.p_type == PT_LOAD && segment.p_filesz > 0 &&
        (segment.p_offset > image.size() || segment.p_filesz > image.size() - segment.p_offset)) {
      return {ElfKind::damaged,
              formatted("is truncated: it has {} bytes, and its headers describe more", image.size())};
    }
    if (segment.p_type == PT_INTERP) file.interpreter = image.string_at(segment.p_offset);
    if (segment.p_type == PT_GNU_STACK) file.executable_stack = (segment.p_flags & PF_X) != 0;
    if (segment.p_type == PT_DYNAMIC) dynamic = &segment;
  }
  if (dynamic == nullptr) {
    return image.header().e_type == ET_EXEC && !image.segments().empty()
               ? file
               : ElfFile{ElfKind::damaged, "has no dynamic table"};
  }
  if (dynamic->p_filesz == 0) return {ElfKind::no_image, "holds only debug information"};
  return read_dynamic(image, dynamic->p_vaddr, std::move(file));
}

std::string expand_origin(const std::string& runpath, const std::string& file) {
  return normalized(replaced(replaced(runpath, "${ORIGIN}", folder_of(file)), "$ORIGIN", folder_of(file)));
}

void for_each_dynamic_symbol(const std::string& path, const std::function<void(std::string_view, SymbolRole)>& visit) {
  Image(path).for_each_table(SHT_DYNSYM, [&](Elf_Data* data, auto name_at) {
    GElf_Sym symbol{};
    for (int index = 1; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      const auto binding = GELF_ST_BIND(symbol.st_info);
      if (binding == STB_LOCAL) continue;
      const auto import = binding == STB_WEAK ? SymbolRole::weakly_imported : SymbolRole::imported;
      visit(name_at(symbol.st_name), symbol.st_shndx == SHN_UNDEF ? import : SymbolRole::exported);
    }
  });
}

// A chain of the table holds each export's hash, with the lowest bit put to another use.
ExportFilter::ExportFilter(const Strings& names)
    : hashes_(mapped(
          names, [](const std::string& name) { return static_cast<std::uint32_t>(elf_gnu_hash(name.c_str())) | 1U; })) {
  std::sort(hashes_.begin(), hashes_.end());
}

bool ExportFilter::may_pass(const std::string& path) const {
  bool may = true;
  Image(path).for_each_table(SHT_GNU_HASH, [&](Elf_Data* data, auto /*name_at*/) {
    const std::span words(static_cast<const std::uint32_t*>(data->d_buf), data->d_size / sizeof(std::uint32_t));
    may = any(words, [&](std::uint32_t word) { return std::binary_search(hashes_.begin(), hashes_.end(), word | 1U); });
  });
  return may;
}

SymbolVersions symbol_versions(const std::string& path) {
  const Image image(path);
  SymbolVersions versions;
  std::size_t budget = kMaxVersions;  // the links between entries may form a cycle
  const auto more = [&] { return budget > 0 && --budget > 0; };
  const auto at = [](std::uint32_t offset) { return static_cast<int>(offset); };
  image.for_each_table(SHT_GNU_verdef, [&](Elf_Data* data, auto name_at) {
    GElf_Verdef version{};
    GElf_Verdaux name{};
    for (std::uint32_t offset = 0; more() && gelf_getverdef(data, at(offset), &version) != nullptr;
         offset += version.vd_next) {
      if (gelf_getverdaux(data, at(offset + version.vd_aux), &name) != nullptr) {
        versions.defined.emplace_back(name_at(name.vda_name));
      }
      if (version.vd_next == 0) break;
    }
  });
  image.for_each_table(SHT_GNU_verneed, [&](Elf_Data* data, auto name_at) {
    GElf_Verneed library{};
    GElf_Vernaux version{};
    for (std::uint32_t offset = 0; more() && gelf_getverneed(data, at(offset), &library) != nullptr;
         offset += library.vn_next) {
      for (auto inner = offset + library.vn_aux; more() && gelf_getvernaux(data, at(inner), &version) != nullptr;
           inner += version.vna_next) {
        versions.needed_from.emplace(name_at(version.vna_name), name_at(library.vn_file));
        if (version.vna_next == 0) break;
      }
      if (library.vn_next == 0) break;
    }
  });
  return versions;
}

bool holds_strings(const std::string& path, Strings wanted) {
  constexpr std::size_t kChunk = 64 * kKiB;
  constexpr std::size_t kOverlap = 256;
  const Image image(path);
  auto segments = image.segments();
  // Older linkers put strings among the code, but most do not.
  std::stable_partition(segments.begin(), segments.end(),
                        [](const GElf_Phdr& segment) { return (segment.p_flags & PF_X) == 0; });
  for (const auto& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    for (std::uint64_t done = 0; done < std::min(segment.p_filesz, kMaxTableBytes) && !wanted.empty(); done += kChunk) {
      const auto chunk =
          image.bytes_at(segment.p_offset + done, std::min<std::uint64_t>(kChunk + kOverlap, segment.p_filesz - done));
      if (chunk.empty()) break;
      std::erase_if(wanted, [&](const std::string& text) {
        return memmem(chunk.data(), chunk.size(), text.c_str(), text.size() + 1) != nullptr;
      });
    }
  }
  return wanted.empty();
}

}  // namespace ais
