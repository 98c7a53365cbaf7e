#include "base/paths.h"
#include "base/quoting.h"
#include "checks/advice.h"
#include "checks/checks.h"
#include "checks/runtime_model.h"
#include "facts/rocm_names.h"

namespace ais {
namespace {

constexpr std::array kParts{RocmPart::hip, RocmPart::hsa, RocmPart::comgr, RocmPart::hipfile};

/// Spack, Nix and AMD's wheels give each component a prefix of its own, so there the whole store is the install.
std::string install_of(const std::string& path) {
  for (const std::string_view store : {"/nix/store/", "/opt/spack/", "/_rocm_sdk_"}) {
    if (contains(path, store)) return formatted("{}{}", before(path, store), store);
  }
  const auto prefix = prefix_of(folder_of(path));
  return prefix == "/" ? "/usr" : prefix;
}

std::vector<LoadedLibrary> copies_of(RocmPart part, const std::vector<LoadedLibrary>& libraries) {
  std::vector<LoadedLibrary> copies;
  for (const auto& library : libraries) {
    const bool known = any(copies, [&](const LoadedLibrary& copy) { return copy.path == library.path; });
    if (rocm_part(library.name) == part && !library.path.empty() && !known) copies.push_back(library);
  }
  return copies;
}

/// Adds what is wrong with the libraries of one process, except what has been `said`.
void judge_process(const std::vector<LoadedLibrary>& libraries, const Context& context, Findings& findings,
                   std::vector<Strings>& said) {
  const auto warn = [&](std::string summary, const Strings& evidence, const Strings& fix) {
    if (!has(said, evidence)) findings.add(Status::warn, std::move(summary), said.emplace_back(evidence), fix);
  };
  const auto hips = copies_of(RocmPart::hip, libraries);
  for (const auto part : kParts) {
    const auto copies = copies_of(part, libraries);
    if (copies.size() > 1) {
      warn(formatted("{} copies of {} are in one process", copies.size(), title_of(part)),
           mapped(copies,
                  [](const LoadedLibrary& copy) {
                    return origin_of(copy) + (copy.needed_by.empty() ? "" : ", for " + copy.needed_by);
                  }),
           {"# They would share one HSA library. Use builds of every component for one ROCm release."});
    } else if (copies.size() == 1 && hips.size() == 1 && install_of(copies[0].path) != install_of(hips[0].path)) {
      // HIP's own RUNPATH is its packager's word on what belongs with it.
      if (copies[0].rule.ends_with("PATH of " + hips[0].path) ||
          (copies[0].rule.starts_with('R') && copies[0].needed_by == hips[0].path)) {
        continue;
      }
      Strings fix{
          formatted("# Install {} beside this HIP if it is not there, and put that install first:", title_of(part)),
          put_first(folder_of(hips[0].path), context.facts)};
      // A runtime that has to go anyway is no place to gather the other parts.
      if (context.failed("hip.ais")) {
        fix = mapped(split(context.result("hip.ais")->fix, '\n'),
                     [](std::string_view line) { return std::string(line); });
      }
      warn(formatted("{} and HIP come from different installs", title_of(part)),
           {origin_of(hips[0]), origin_of(copies[0])}, fix);
    }
  }
}

void judge_other_runtimes(const Software& software, const Facts& facts, Findings& findings) {
  const auto& active = software.active;
  const auto others = filtered(software.answers, [&](const LoadedLibrary& answer) {
    return !answer.path.empty() && answer.path != active.path;
  });
  if (!others.empty()) {
    auto evidence = mapped(
        others, [](const LoadedLibrary& answer) { return formatted("{} is {}", answer.name, origin_of(answer)); });
    evidence.insert(evidence.begin(), formatted("{} is {}", active.name, origin_of(active)));
    findings.add(Status::warn, "programs get different HIP runtimes, by the name that they ask for", evidence,
                 {"# Judge the one that your program gets:", "ais-check --app /path/to/program"});
  }
  for (const auto& runtime : software.runtimes) {
    if (!runtime.in_python_environment || runtime.path == active.path || !facts.host) continue;
    const auto environment = variable(facts.host->variables, "VIRTUAL_ENV");
    const auto root =
        !environment.empty() && (runtime.found_by == "VIRTUAL_ENV" || is_within(runtime.path, environment))
            ? environment
            : std::string(before(runtime.path, "/lib"));
    findings.add(Status::warn, formatted("the active Python environment bundles another HIP, {}", version_of(runtime)),
                 {runtime.path}, {"# Its programs use that one. To judge it:", "ais-check --app " + shell_word(root)});
  }
}

}  // namespace

Result check_hip_stack(const Context& context) {
  const auto& facts = context.facts;
  if (auto skip = context.blocked_by({"hip.active"})) return *skip;
  Findings findings;
  std::vector<Strings> said;
  std::vector<LoadedLibrary> everything;
  if (facts.loading) {
    for (auto file : facts.loading->files) {
      file.libraries.push_back({file.path, file.path});
      judge_process(file.libraries, context, findings, said);
      append(everything, file.libraries);
    }
  }
  if (facts.request.libs.empty()) {
    if (!facts.software) return not_observed(facts);
    if (facts.software->active.path.empty()) return skipped_for("hip.active");
    if (findings.empty()) judge_process(facts.software->stack, context, findings, said);
    if (!facts.software->chosen_by_target) judge_other_runtimes(*facts.software, facts, findings);
    if (const auto hips = copies_of(RocmPart::hip, everything); hips.size() > 1 && findings.empty()) {
      findings.add(Status::warn, "its files get different HIP runtimes, and only the first is judged",
                   mapped(hips, origin_of), {"# Judge each file that you run:", "ais-check --app /path/to/file"});
    }
    append(everything, facts.software->stack);
  }
  Strings present;
  for (const auto part : kParts) {
    const auto copies = copies_of(part, everything);
    if (!copies.empty()) present.emplace_back(title_of(part));
    if (findings.empty()) findings.note(mapped(copies, origin_of));
  }
  if (present.empty()) return not_applicable("no ROCm library is loaded");
  return findings.or_pass(formatted("one install: {}", join(present)));
}

}  // namespace ais
