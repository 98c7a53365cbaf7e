#include "checks/judge.h"

#include "base/error.h"
#include "checks/catalog.h"
#include "checks/gpu_model.h"

namespace ais {
namespace {

bool applies_to_libs(std::string_view id) { return id == "app.loads" || id == "hip.stack"; }

Strings ids_named(const Strings& names, std::string_view option) {
  Strings ids;
  for (const auto& name : names) {
    const auto before_name = ids.size();
    for (const auto& check : catalog()) {
      if (check.goes_by(name)) ids.emplace_back(check.id);
    }
    if (ids.size() == before_name) {
      throw Refusal(formatted("{}: no check or group is named '{}'; `ais-check explain` lists them", option, name));
    }
  }
  return ids;
}

/// A node without an AMD GPU has no reason to have ROCm, P2PDMA or NVMe, so it is told one thing and not ten.
bool follows_from_no_gpu(std::string_view id, Status status, const Facts& facts) {
  if (status == Status::pass || status == Status::skip) return false;
  if (id == "hip.active") return facts.software && facts.software->active.path.empty() && !facts.software->inner_pid;
  if (id == "volume.fastpath") return facts.request.paths.empty();
  return id == "kernel.p2pdma" || id == "hipfile.library";
}

/// A change to the environment does not reach a process that is already running.
std::string with_restart(const std::string& fix) {
  const bool changes_environment = any(split(fix, '\n'), [](std::string_view line) {
    return line.starts_with("export ") || line.starts_with("unset ");
  });
  return changes_environment ? fix + "\n# Then start the process again, from that shell." : fix;
}

/// A skip is excused only by a cause that itself counts against the verdict.
Result unexcused(const Result& skip, const Result* cause) {
  Result result{.id = skip.id, .status = Status::unknown, .summary = skip.summary, .cause = skip.cause};
  if (cause == nullptr) return result;
  result.summary = formatted("{}: {}", skip.summary, cause->summary);
  result.evidence = cause->evidence;
  result.fix = cause->fix;
  return result;
}

}  // namespace

Strings selected_checks(const Request& request) {
  const auto& policy = request.policy;
  const auto only = ids_named(policy.only, "--only");
  const auto skip = ids_named(policy.skip, "--skip");
  const auto required = ids_named(policy.require, "--require");
  if (const auto* both =
          first(policy.require, [&](const std::string& name) { return has(skip, name) || has(policy.skip, name); })) {
    throw Refusal(formatted("{} is both required and skipped", *both));
  }
  Strings selected;
  for (const auto& check : catalog()) {
    const bool wanted = only.empty() || has(only, check.id) || has(required, check.id);
    if (wanted && !has(skip, check.id) && (request.libs.empty() || applies_to_libs(check.id))) {
      selected.emplace_back(check.id);
    }
  }
  if (selected.empty()) throw Refusal("--only and --skip leave no check to run");
  return selected;
}

unsigned needs_of(const Strings& selected) {
  unsigned needs = 0;
  for (const auto& check : catalog()) needs |= has(selected, check.id) ? check.needs : 0;
  return needs;
}

Context run_checks(const Facts& facts, const Strings& selected) {
  Context context{facts, selected};
  const bool fold = has_no_amd_gpu(facts) && facts.kernel && has(selected, "driver.ais");
  for (const auto& check : catalog()) {
    if (!facts.request.libs.empty() && !applies_to_libs(check.id)) continue;
    auto result = check.judge(context);
    if (fold && follows_from_no_gpu(check.id, result.status, facts)) result = skipped_for("driver.ais");
    result.id = check.id;
    context.results.push_back(std::move(result));
  }
  return context;
}

Judgement judge(const Facts& facts) {
  const auto selected = selected_checks(facts.request);
  const auto required = ids_named(facts.request.policy.require, "--require");
  const auto context = run_checks(facts, selected);
  Judgement judgement;
  for (auto result : context.results) {
    const auto* cause = context.result(result.cause);
    const bool excused = cause != nullptr && has(selected, cause->id) &&
                         (cause->status == Status::fail || cause->status == Status::unknown);
    if (!has(selected, result.id)) {
      result = {.id = result.id, .status = Status::skip, .summary = "not selected", .selected = false};
    } else if (!result.cause.empty() && !excused) {
      result = unexcused(result, cause);
    } else if (result.status == Status::warn && (facts.request.policy.strict || has(required, result.id))) {
      result.status = Status::fail;
    }
    if (facts.request.pid) result.fix = with_restart(result.fix);
    judgement.results.push_back(std::move(result));
  }
  const auto some_are = [&](Status status) {
    return any(judgement.results, [&](const Result& result) { return result.status == status; });
  };
  judgement.verdict = some_are(Status::fail)      ? Verdict::not_ready
                      : some_are(Status::unknown) ? Verdict::undetermined
                                                  : Verdict::ready;

  const auto* direct = context.result("read.direct");
  const auto* through_hipfile = context.result("read.hipfile");
  judgement.proven = direct != nullptr && direct->status == Status::pass && through_hipfile != nullptr &&
                     (!has(selected, "read.hipfile") || through_hipfile->status == Status::pass ||
                      (through_hipfile->status == Status::skip && through_hipfile->cause.empty()));
  return judgement;
}

}  // namespace ais
