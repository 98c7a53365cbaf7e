#include "base/paths.h"
#include "base/quoting.h"
#include "base/symbols.h"
#include "checks/advice.h"
#include "checks/fault_text.h"
#include "checks/faults.h"
#include "facts/rocm_names.h"

namespace ais {
namespace {

void explain_hip_label(std::string_view version, FaultText& text) {
  if (version.starts_with("hip_")) {
    text.evidence.push_back(formatted("{} is a symbol-version label, not a ROCm release", version));
  }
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

}  // namespace

Result missing_version(const Fault& fault, const Facts& facts) {
  FaultText text{
      {"needed by " + chain_text(fault), formatted("the copy that won is too old: {}", origin_of(fault.winner))}};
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

Result undefined_symbol(const Fault& fault, const Facts& facts) {
  const auto name = demangled(fault.name);
  FaultText text{{"needed by " + chain_text(fault)}};
  if (name != fault.name || !fault.version.empty()) {
    text.evidence.push_back(
        formatted("as {}{}", fault.name, fault.version.empty() ? "" : ", version " + fault.version));
  }
  if (!fault.winner.path.empty()) text.evidence.push_back("expected in " + origin_of(fault.winner));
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

}  // namespace ais
