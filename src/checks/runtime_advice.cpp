#include "checks/runtime_advice.h"

#include "base/paths.h"
#include "base/quoting.h"
#include "checks/advice.h"
#include "checks/runtime_model.h"

namespace ais {

const Runtime* best_alternative(const Software& software) {
  const auto merit = [](const Runtime& runtime) {
    return std::tuple(offers_ais(runtime).answer == Answer::yes, !runtime.in_python_environment,
                      runtime.has_soname_link, version_numbers(version_of(runtime)));
  };
  const Runtime* best = nullptr;
  for (const auto& runtime : software.runtimes) {
    const bool sound = runtime.problem.empty() && probe_failure(runtime).empty();
    if (runtime.path != software.active.path && sound && (best == nullptr || merit(runtime) > merit(*best))) {
      best = &runtime;
    }
  }
  return best;
}

const Runtime* alternative_with_ais(const Software& software) {
  const auto* best = best_alternative(software);
  return best != nullptr && offers_ais(*best).answer == Answer::yes ? best : nullptr;
}

std::string link_soname(const Runtime& runtime) {
  return formatted("sudo ln -sf {} {}", shell_word(file_name(runtime.path)),
                   shell_word(path_in(folder_of(runtime.path), runtime.soname)));
}

Strings switch_to(const Runtime& runtime, const Software& software, const Facts& facts) {
  const auto folder = folder_of(runtime.path);
  Strings fix;
  if (!runtime.has_soname_link || folder == folder_of(software.active.path)) fix.push_back(link_soname(runtime));
  if (software.active.rule == kRulePreload) fix.emplace_back("unset LD_PRELOAD");
  if (facts.request.pid) {
    fix.emplace_back("# Unless the program has an RPATH, which only a rebuild changes:");
  }
  fix.push_back(put_first(folder, facts));
  return fix;
}

std::string active_line(const Software& software) {
  return formatted("active     {}{}", software.active.path,
                   software.active.rule.empty() ? "" : ", from " + software.active.rule);
}

}  // namespace ais
