#include "base/paths.h"
#include "base/quoting.h"
#include "checks/advice.h"
#include "checks/fault_text.h"
#include "checks/faults.h"
#include "facts/rocm_names.h"

namespace ais {
namespace {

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

}  // namespace

Result missing_library(const std::vector<const Fault*>& faults, const Facts& facts) {
  constexpr std::size_t kMostChains = 8;
  const auto& fault = *faults.front();
  const auto* known =
      first(kKnownLibraries, [&](const KnownLibrary& library) { return library.stem == library_stem(fault.name); });
  FaultText text{{}, library_fix(fault, known, facts)};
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

}  // namespace ais
