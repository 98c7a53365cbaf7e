#include "checks/faults.h"

#include <map>

#include "base/paths.h"
#include "base/quoting.h"
#include "checks/fault_text.h"
#include "facts/facts.h"
#include "facts/rocm_names.h"

namespace ais {
namespace {

Result script_fault(const Fault& fault, const Facts& facts) {
  const auto words = split(fault.name, ' ');
  const auto name = words.size() > 1 && words.front().ends_with("/env") ? words.back() : before(fault.name, " ");
  const auto program = contains(name, "/") ? shell_word(name) : formatted("\"$(command -v {})\"", shell_word(name));
  Strings fix{"# Check its interpreter, and the extensions that it imports:", "ais-check libs " + program};
  if (!facts.request.app.empty()) {
    // A shell would pass, and say nothing of what the script starts.
    fix = {"# Judge the program or Python that does its work:",
           "ais-check --app " + (file_name(name).starts_with("python") ? program : "/path/to/program")};
  }
  return conclude(Status::unknown, formatted("{} is a script for {}", fault.file, fault.name), {}, fix);
}

Result file_fault(const Fault& fault, const Facts& facts) {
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
    case FaultKind::script:
      return script_fault(fault, facts);
    case FaultKind::untraceable:
      return conclude(Status::unknown, formatted("{} {}", fault.file, fault.name), chain,
                      {"# If you trust the file, ask its own loader:", "ldd -r " + shell_word(fault.file)});
    default:
      break;
  }
  const bool may_be_no_code =
      chain.empty() && contains(fault.name, "not an ELF") && !is_library_name(file_name(fault.file));
  return conclude(
      Status::fail, formatted("{} {}", fault.file, fault.name), chain,
      {may_be_no_code ? "# Name a program, a library, a folder or a wheel. If this was one, install it again."
                      : formatted("# Replace {} with a sound build for this machine.", file_name(fault.file))});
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
      findings.add(file_fault(fault, facts));
    }
  }
  return findings;
}

}  // namespace ais
