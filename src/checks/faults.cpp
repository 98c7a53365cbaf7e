#include "checks/faults.h"

#include "base/paths.h"
#include "base/quoting.h"
#include "base/symbols.h"
#include "checks/advice.h"
#include "facts/rocm_names.h"

namespace ais {
namespace {

struct Text {
  Strings evidence;
  Strings fix;
};

struct KnownLibrary {
  std::string_view stem;
  std::string_view story;
  std::string_view remedy;
  bool optional;  ///< many hosts lack it, so a program should not be linked to it
};

constexpr std::array<KnownLibrary, 7> kKnownLibraries{{
    {"libhipfile", "hipFile is optional: ROCm includes it from 7.14, and 7.2 has it as a separate package",
     "Install hipFile for this ROCm release.", true},
    {"libhip_hcc", "ROCm 5 dropped libhip_hcc; libamdhip64 took its place", "Rebuild against libamdhip64.", false},
    {"libhiprtc", "libhiprtc is absent from ROCm 5.1 and present from 5.3; libamdhip64 held its functions before",
     "Install hiprtc, from ROCm 5.3 or later.", false},
    {"libcuda", "libcuda comes with NVIDIA's driver, so this hard link stops the program on every other node",
     "Run on a node with NVIDIA's driver, or install a build without CUDA.", true},
    {"libcufile", "cuFile comes with NVIDIA's GPUDirect Storage", "Install cuFile, or a build without it.", true},
    {"libhsa-runtime64", "libhsa-runtime64 comes with ROCm, so this hard link stops the program on a CPU-only node",
     "Install ROCm, or a build without it.", true},
    {"libamdhip64", "libamdhip64 is the HIP runtime of ROCm", "Install the ROCm release that it was built for.", false},
}};

std::string chain_text(const Fault& fault) {
  Strings links;
  for (const auto& link : fault.chain) {
    links.push_back(links.empty() || folder_of(link) != folder_of(fault.chain.front()) ? link : file_name(link));
  }
  return join(links, " -> ");
}

const Lead* lead_of(const Fault& fault, std::initializer_list<LeadKind> kinds) {
  return first(fault.leads, [&](const Lead& lead) { return has(kinds, lead.kind); });
}

std::string winner_text(const LoadedLibrary& winner) { return formatted("{}, from {}", winner.path, winner.rule); }

void add_folded_symbols(const Strings& symbols, Text& text) {
  if (symbols.empty()) return;
  Strings some(symbols.begin(),
               symbols.begin() + static_cast<std::ptrdiff_t>(std::min<std::size_t>(symbols.size(), 3)));
  some = mapped(some, demangled);
  text.evidence.push_back(formatted("{} undefined with it: {}{}", counted(symbols.size(), "symbol"), join(some),
                                    symbols.size() > some.size() ? ", ..." : ""));
}

std::string library_lead_text(const Lead& lead, const Fault& fault) {
  switch (lead.kind) {
    case LeadKind::stale_cache:
      return formatted("it is at {}; ld.so.conf names that folder, but ldconfig has not run since", lead.path);
    case LeadKind::sibling_wheel:
      return formatted("it is at {}, in {} that no RUNPATH reaches", lead.path,
                       contains(lead.path, ".whl/") ? "a folder" : "a sibling wheel");
    case LeadKind::misnamed:
      return formatted("{} has that soname, but the loader goes by file name", lead.path);
    case LeadKind::other_version:
      return formatted("installed is {}, another version than {}: {}", lead.detail, file_name(fault.name), lead.path);
    case LeadKind::unusable:
      return formatted("{} {}", lead.path, lead.detail);
    default:
      return formatted("it is at {}, where the loader does not look", lead.path);
  }
}

Strings library_fix(const Fault& fault, const KnownLibrary* known, const Facts& facts) {
  const auto* lead = lead_of(fault, {LeadKind::stale_cache, LeadKind::sibling_wheel, LeadKind::unsearched,
                                     LeadKind::misnamed, LeadKind::other_version});
  if (fault.name.starts_with('/')) {
    return {"# It is linked by its full path. Packager: use the soname instead.",
            formatted("patchelf --replace-needed {} {} {}", shell_word(fault.name), shell_word(file_name(fault.name)),
                      shell_word(fault.file))};
  }
  if (lead == nullptr) {
    return {known != nullptr ? formatted("# {}", known->remedy)
                             : formatted("# Install the package that has {}.", fault.name)};
  }
  const auto folder = folder_of(lead->path);
  if (lead->kind == LeadKind::stale_cache) return {"sudo ldconfig"};
  if (lead->kind == LeadKind::misnamed) {
    return {formatted("ln -s {} {}", shell_word(file_name(lead->path)), shell_word(path_in(folder, fault.name))),
            put_first(folder, facts)};
  }
  if (lead->kind == LeadKind::other_version && lead->detail.starts_with(fault.name + ".") &&
      fault.name.ends_with(".so")) {
    return {
        formatted("# {} is the development link. Install the development package, or link by the soname:", fault.name),
        formatted("patchelf --replace-needed {} {} {}", shell_word(fault.name), shell_word(lead->detail),
                  shell_word(fault.file))};
  }
  if (lead->kind == LeadKind::other_version) {
    return {formatted("# Install the release that has {}, or use a build for {}.", fault.name, lead->detail),
            "# A symlink from one to the other is no fix: their ABIs differ."};
  }
  auto fix = contains(folder, ".whl/") ? Strings{} : Strings{put_first(folder, facts)};
  if (lead->kind == LeadKind::sibling_wheel) {
    fix.push_back(
        formatted("# Packager: add that folder to the RUNPATH of {}, relative to $ORIGIN, or load the library first.",
                  file_name(fault.file)));
  }
  return fix;
}

/// All the faults are about one library.
Result missing_library(const std::vector<const Fault*>& faults, const Facts& facts) {
  constexpr std::size_t kMostChains = 8;
  const auto& fault = *faults.front();
  const auto* known =
      first(kKnownLibraries, [&](const KnownLibrary& library) { return library.stem == library_stem(fault.name); });
  Text text{{}, library_fix(fault, known, facts)};
  Strings symbols;
  for (const auto* one : faults) {
    if (text.evidence.size() < kMostChains) text.evidence.push_back("needed by " + chain_text(*one));
    append(symbols, one->symbols);
  }
  if (faults.size() > kMostChains) text.evidence.push_back(formatted("and by {} more", faults.size() - kMostChains));
  for (const auto& lead : fault.leads) text.evidence.push_back(library_lead_text(lead, fault));
  if (!fault.dead_runpaths.empty()) {
    text.evidence.push_back(formatted("stale RUNPATH: {} does not exist", join_some(fault.dead_runpaths)));
  }
  add_folded_symbols(symbols, text);
  if (known != nullptr && fault.leads.empty()) text.evidence.emplace_back(known->story);
  if (known != nullptr && known->optional && rocm_part(fault.file) == RocmPart::none) {
    append(text.fix,
           {formatted("# Packager: load {} with dlopen when it is needed, instead of linking to it.", fault.name),
            "# Removing the NEEDED entry only moves the failure to an undefined symbol."});
  }
  return conclude(Status::fail, formatted("{} is not found", fault.name), text.evidence, text.fix);
}

void explain_hip_label(std::string_view version, Text& text) {
  if (version.starts_with("hip_")) {
    text.evidence.push_back(formatted("{} is a symbol-version label, not a ROCm release", version));
  }
}

Result missing_version(const Fault& fault, const Facts& facts) {
  Text text{
      {"needed by " + chain_text(fault), formatted("the copy that won is too old: {}", winner_text(fault.winner))}};
  if (!fault.version.empty()) text.evidence.push_back("it goes up to " + fault.version);
  explain_hip_label(fault.name, text);
  add_folded_symbols(fault.symbols, text);
  const auto* provider = lead_of(fault, {LeadKind::provider});
  if (fault.name.starts_with("GLIBC_")) {
    text.fix = {formatted(
        "# glibc cannot be swapped: use a newer system or container, or a build made on one with {} or older.",
        fault.version)};
  } else if (provider != nullptr) {
    text.evidence.push_back(formatted("{} has it", provider->path));
    text.fix = {formatted("# Update or remove {}, or load the newer copy first:", fault.winner.path),
                load_instead(provider->path, fault.winner.rule, facts)};
  } else {
    text.fix = {
        formatted("# Install a newer {}, or rebuild {} against this one.", fault.winner.name, file_name(fault.file))};
  }
  return conclude(Status::fail, formatted("{} lacks version {}", fault.winner.name, fault.name), text.evidence,
                  text.fix);
}

std::string near_symbol_text(const Lead& lead, const std::string& wanted) {
  const auto is_mangled = [](const std::string& symbol) { return symbol.starts_with("_Z"); };
  if (lead.detail == wanted) return formatted("{} exports it under another symbol version", lead.path);
  std::string_view difference = "another signature or ABI";
  if (is_mangled(wanted) != is_mangled(lead.detail)) {
    difference = is_mangled(wanted) ? "plain C, where a mangled C++ name is wanted"
                                    : "mangled C++, where a plain C name is wanted";
  }
  return formatted("{} exports {}: {}", lead.path, demangled(lead.detail), difference);
}

Result undefined_symbol(const Fault& fault, const Facts& facts) {
  const auto name = demangled(fault.name);
  Text text{{"needed by " + chain_text(fault)}};
  if (name != fault.name || !fault.version.empty()) {
    text.evidence.push_back(
        formatted("as {}{}", fault.name, fault.version.empty() ? "" : ", version " + fault.version));
  }
  if (!fault.winner.path.empty()) text.evidence.push_back("expected in " + winner_text(fault.winner));
  explain_hip_label(fault.version, text);
  for (const auto& lead : fault.leads) {
    text.evidence.push_back(lead.kind == LeadKind::near_symbol ? near_symbol_text(lead, fault.name)
                                                               : formatted("{} has it, but is not loaded", lead.path));
  }
  add_folded_symbols(fault.symbols, text);
  const auto* near = lead_of(fault, {LeadKind::near_symbol});
  const auto* provider = lead_of(fault, {LeadKind::provider});
  const auto* right_copy = first(fault.leads, [&](const Lead& lead) {
    return lead.kind == LeadKind::provider && lead.detail == fault.winner.name && !lead.detail.empty();
  });
  const auto file = file_name(fault.file);
  if (right_copy != nullptr) {
    text.fix = {formatted("# Put the {} that it was built against first:", right_copy->detail),
                load_instead(right_copy->path, fault.winner.rule, facts)};
  } else if (near != nullptr || !fault.winner.path.empty()) {
    text.fix = {
        formatted("# {} was built against another release of {}. Rebuild it against this one, or install that one.",
                  file, file_name(near != nullptr ? near->path : fault.winner.path))};
  } else if (fault.name.starts_with("hipFile")) {
    text.evidence.push_back(formatted("it belongs to {}, which {} does not list as NEEDED", kHipFileName, file));
    text.fix = {
        formatted("# Packager: dlopen {} and take its functions with dlsym, or link with -lhipfile.", kHipFileName),
        "# Removing the NEEDED entry only moved the failure here."};
  } else if (provider != nullptr) {
    text.fix = {formatted("# Packager: link {} to the library that has it:", file),
                formatted("patchelf --add-needed {} {}",
                          shell_word(provider->detail.empty() ? file_name(provider->path) : provider->detail),
                          shell_word(fault.file))};
  } else {
    text.fix = {formatted(
        "# Link {} to the library that has it. If it is a plugin, give its program to `libs` as well.", file)};
  }
  return conclude(Status::fail, "undefined symbol " + name, text.evidence, text.fix);
}

Result file_fault(const Fault& fault) {
  auto chain = fault.chain.size() > 1 ? Strings{"needed by " + chain_text(fault)} : Strings{};
  if (!chain.empty() && fault.kind == FaultKind::bad_file) {
    chain.emplace_back("the loader stops there, so more faults may follow");
  }
  switch (fault.kind) {
    case FaultKind::executable_stack:
      return conclude(
          Status::fail,
          formatted("{} asks for an executable stack, which dlopen refuses in glibc {}", fault.file, fault.name), chain,
          {"# Relink it with -z noexecstack, or clear the flag:",
           "patchelf --clear-execstack " + shell_word(fault.file)});
    case FaultKind::missing_interpreter:
      return conclude(Status::fail, formatted("{} needs the loader {}, which is not here", fault.file, fault.name),
                      chain, {"# It was built for another C library or system. Use a build for this one."});
    case FaultKind::script: {
      const auto words = split(fault.name, ' ');
      const bool through_env = words.size() > 1 && words.front().ends_with("/env");
      const auto program = through_env ? formatted("\"$(command -v {})\"", shell_word(words.back()))
                                       : shell_word(before(fault.name, " "));
      return conclude(Status::unknown, formatted("{} is a script for {}", fault.file, fault.name), chain,
                      {"# Check its interpreter, and the extensions that it imports:", "ais-check libs " + program});
    }
    case FaultKind::untraceable:
      return conclude(Status::unknown, formatted("{} {}", fault.file, fault.name), chain,
                      {"# If you trust the file, ask its own loader:", "ldd -r " + shell_word(fault.file)});
    default:
      return conclude(Status::fail, formatted("{} {}", fault.file, fault.name), chain,
                      {formatted("# Replace {} with a sound build for this machine.", file_name(fault.file))});
  }
}

}  // namespace

Findings explain_faults(const std::vector<Fault>& faults, const Facts& facts) {
  std::map<std::string, std::vector<const Fault*>> needers;
  for (const auto& fault : faults) {
    if (fault.kind == FaultKind::missing_library) needers[fault.name].push_back(&fault);
  }
  Findings findings;
  for (const auto& entry : needers) findings.add(missing_library(entry.second, facts));
  for (const auto& fault : faults) {
    if (fault.kind == FaultKind::missing_version) {
      findings.add(missing_version(fault, facts));
    } else if (fault.kind == FaultKind::undefined_symbol) {
      findings.add(undefined_symbol(fault, facts));
    } else if (fault.kind != FaultKind::missing_library) {
      findings.add(file_fault(fault));
    }
  }
  return findings;
}

}  // namespace ais
