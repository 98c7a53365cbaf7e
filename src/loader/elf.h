#pragma once

#include <functional>
#include <map>

#include "base/text.h"

// Reads headers and dynamic tables only, so the size of a file costs nothing.
namespace ais {

enum class ElfKind : std::uint8_t {
  unreadable,
  not_elf,
  script,
  linker_script,
  damaged,
  foreign,   ///< for another processor
  no_image,  ///< GPU code, an object file, a core dump or debug information
  static_program,
  program,
  library,
};

struct ElfFile {
  ElfKind kind = ElfKind::unreadable;
  std::string problem;  ///< completes "FILE ...", for what is no program or library
  std::string interpreter;
  std::string soname;
  Strings needed;
  Strings runpaths;  ///< DT_RUNPATH, or else DT_RPATH, as written
  bool has_auditor = false;
  bool executable_stack = false;
};

ElfFile inspect_elf(const std::string& path);

/// One of the `runpaths` of `file`, with $ORIGIN filled in.
std::string expand_origin(const std::string& runpath, const std::string& file);

enum class SymbolRole : std::uint8_t { exported, imported, weakly_imported };
void for_each_dynamic_symbol(const std::string& path, const std::function<void(std::string_view, SymbolRole)>& visit);

/// Tells from a library's hash table alone, a small fraction of its symbol tables, that it exports none of some names.
class ExportFilter {
 public:
  explicit ExportFilter(const Strings& names);
  [[nodiscard]] bool may_pass(const std::string& path) const;

 private:
  std::vector<std::uint32_t> hashes_;  ///< sorted
};

struct SymbolVersions {
  Strings defined;
  std::map<std::string, std::string> needed_from;  ///< version to library name
};

SymbolVersions symbol_versions(const std::string& path);

/// Whether the file's read-only data holds every one of these C strings.
bool holds_strings(const std::string& path, Strings wanted);

}  // namespace ais
