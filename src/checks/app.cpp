#include "checks/checks.h"
#include "checks/faults.h"
#include "facts/facts.h"

namespace ais {

Result check_app_loads(const Context& context) {
  const auto& facts = context.facts;
  if (facts.request.app.empty() && facts.request.libs.empty()) return not_applicable("no --app was given");
  if (!facts.loading) return not_observed(facts);
  const auto& loading = *facts.loading;
  auto findings = explain_faults(loading.faults, facts);
  // Beside a fault, what was forgiven is noise.
  if (findings.empty()) findings.note(loading.notes);
  if (loading.files_checked > 0) {
    return findings.or_pass(
        formatted("every library, symbol and version resolves for {}", counted(loading.files_checked, "file")));
  }
  if (!findings.empty() || !facts.request.app.empty() ||
      all(facts.request.libs, [](const std::string& input) { return input.ends_with(".whl"); })) {
    return findings.or_pass(facts.request.app.empty() ? "it has no native code"
                                                      : "nothing in it brings or is linked to ROCm");
  }
  return conclude(Status::unknown, "there is no program or library in " + join_some(facts.request.libs), {},
                  {"# Name a program, a library, a wheel or a folder that holds some."});
}

}  // namespace ais
