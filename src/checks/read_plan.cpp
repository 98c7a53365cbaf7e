#include "checks/read_plan.h"

#include <numeric>

#include "base/units.h"
#include "checks/advice.h"
#include "checks/gpu_model.h"
#include "checks/route_model.h"
#include "checks/volume_model.h"

namespace ais {
namespace {

std::optional<Result> obstacle_to_reading(const Context& context) {
  const auto& facts = context.facts;
  if (facts.request.read == ReadMode::none) return not_applicable("not tried, by --no-read");
  auto skip = facts.request.read == ReadMode::forced
                  ? context.blocked_by({"gpu.visible", "hip.ais"})
                  : context.blocked_by({"kernel.known_issues", "driver.ais", "kernel.p2pdma", "gpu.visible", "gpu.ais",
                                        "hip.ais", "volume.fastpath"});
  if (skip) return skip;
  if (!facts.storage || !facts.software || judged_gpus(facts).empty()) return not_observed(facts);
  const auto* runtime = facts.software->active_runtime();
  if (runtime == nullptr || !runtime->probe || !runtime->probe->found_ais()) return skipped_for("hip.active");
  return std::nullopt;
}

void choose_gpus(const Facts& facts, ReadPlan& plan) {
  Strings full;
  Strings unlisted;
  for (const auto* gpu : judged_gpus(facts)) {
    const auto index = hip_index_of(*gpu, facts);
    if (!index) {
      unlisted.push_back(gpu->pci);
    } else if (is_nearly_full(*gpu) && facts.request.read != ReadMode::forced) {
      full.push_back(formatted("{}: {} of {} in use", gpu->pci, bytes_text(gpu->used_vram.value_or(0)),
                               bytes_text(gpu->vram.value_or(0))));
    } else {
      plan.gpus.push_back({gpu->pci, *index});
    }
  }
  if (!full.empty()) {
    plan.left_out.add(
        Status::unknown,
        formatted("{} with under 1 GiB free left alone, so as not to starve a job", counted(full.size(), "GPU")), full,
        {"# Run again when the job has ended, or choose other GPUs with --gpu, or take the risk:",
         again_with("--force-read", facts)});
  }
  if (!unlisted.empty()) {
    plan.left_out.add(Status::unknown, formatted("HIP does not list {}", counted(unlisted.size(), "visible GPU")),
                      unlisted, {"# This release may not support them. See what HSA makes of them:", "rocminfo"});
  }
}

void choose_targets(const Facts& facts, const Storage& storage, ReadPlan& plan) {
  const bool forced = facts.request.read == ReadMode::forced;
  for (const auto& path : storage.paths) {
    const auto& volume = storage.volumes[path.volume];
    if (may_be_read(volume) || (forced && !volume.unresponsive)) {
      plan.targets.push_back({path.volume, path.resolved});
    } else {
      plan.left_out.add(Status::unknown,
                        formatted("{} was not read, since its stack is not known to be safe", path.given));
    }
  }
  if (!storage.paths.empty()) return;
  plan.one_is_enough = true;
  const bool any_safe = any(storage.volumes, may_be_read);
  for (const auto index : volumes_by_promise(facts)) {
    const auto& volume = storage.volumes[index];
    if (may_be_read(volume) || (forced && !any_safe && !volume.unresponsive)) {
      plan.targets.push_back({index, volume.mount});
    }
  }
}

}  // namespace

ReadPlan plan_reads(const Context& context) {
  ReadPlan plan{obstacle_to_reading(context)};
  if (plan.obstacle || !context.facts.storage) return plan;
  choose_gpus(context.facts, plan);
  choose_targets(context.facts, *context.facts.storage, plan);
  if (plan.targets.empty()) plan.obstacle = skipped_for("volume.fastpath");
  return plan;
}

bool was_verified(const Facts& facts, std::string_view gpu, std::optional<std::size_t> volume) {
  return facts.reads && any(*facts.reads, [&](const VolumeRead& read) {
           return volume.value_or(read.volume) == read.volume && any(read.transfers, [&](const Transfer& transfer) {
                    return transfer.outcome == Outcome::verified && (gpu.empty() || transfer.gpu == gpu);
                  });
         });
}

std::vector<std::size_t> volumes_by_promise(const Facts& facts) {
  if (!facts.storage) return {};
  const auto& volumes = facts.storage->volumes;
  const auto gpus = judged_gpus(facts);
  std::vector<std::tuple<bool, bool, RouteKind, VolumeClass, bool, std::size_t>> ranks;
  for (std::size_t index = 0; index < volumes.size(); ++index) {
    const auto kind = classify(volumes[index]).kind;
    const bool safe = kind <= VolumeClass::safe_to_try;
    const bool proven =
        facts.reads && any(*facts.reads, [&](const VolumeRead& read) { return read.volume == index && read.served(); });
    auto route = RouteKind::host_bridge;  // any allowed route is as good as another
    for (const auto* gpu : safe ? gpus : std::vector<const Gpu*>{}) {
      route = std::max(route, route_to_volume(facts, gpu->pci, volumes[index]).kind);
    }
    // The system disk comes after a volume that is there for data.
    ranks.emplace_back(!proven, !safe, route, kind, volumes[index].mount == "/", index);
  }
  std::sort(ranks.begin(), ranks.end());
  return mapped(ranks, [](const auto& rank) { return std::get<std::size_t>(rank); });
}

}  // namespace ais
