#include "base/quoting.h"
#include "checks/advice.h"
#include "checks/checks.h"
#include "checks/read_plan.h"
#include "checks/volume_model.h"

namespace ais {
namespace {

constexpr std::size_t kMostTrees = 4;

const VolumeRead* read_of(const Facts& facts, std::size_t volume) {
  return facts.reads ? first(*facts.reads, [&](const VolumeRead& read) { return read.volume == volume; }) : nullptr;
}

/// The most promising other volume that has not been tried in vain; null if there is none.
const Volume* alternative_to(std::size_t from, const Facts& facts, const Storage& storage) {
  for (const auto index : volumes_by_promise(facts)) {
    const auto& volume = storage.volumes[index];
    const auto* read = read_of(facts, index);
    if (index != from && may_be_read(volume) && volume.file_system != "raw" && (read == nullptr || read->served())) {
      return &volume;
    }
  }
  return nullptr;
}

Strings move_elsewhere(const Facts& facts, const Storage& storage, std::size_t from) {
  if (const auto* good = alternative_to(from, facts, storage)) {
    return {formatted("# Keep the data on {}, which is {}, and check that:", good->mount, stack_summary(*good)),
            "ais-check --path " + shell_word(good->mount)};
  }
  auto fix = facts.host ? pass_volume(facts.host->container) : Strings{};
  if (fix.empty()) {
    fix = {"# Keep the data on xfs or ext4, straight on a local NVMe drive. To see the drives:",
           "lsblk -o NAME,TRAN,TYPE,FSTYPE,MOUNTPOINT"};
  }
  return fix;
}

/// `name` is what the user knows the volume by.
Result judge_volume(const Facts& facts, const Storage& storage, std::size_t index, const std::string& name) {
  const auto& volume = storage.volumes[index];
  const auto verdict = classify(volume);
  const auto tree = stack_tree(volume);
  const auto* read = read_of(facts, index);
  if (read != nullptr && read->sample.alignment == 0U) {
    return conclude(Status::fail, formatted("{}: a new file there has no direct I/O, says statx", name), tree,
                    {"# Data journaling or encryption is on, though no mount option shows it:",
                     "grep data= /proc/fs/ext4/*/options", "lsattr -d " + shell_word(name)});
  }
  if (verdict.kind == VolumeClass::eligible ||
      (verdict.kind != VolumeClass::unsupported && was_verified(facts, {}, index))) {
    return pass(formatted("{}: {}", name, stack_summary(volume)), tree);
  }
  const auto summary = formatted("{}: {}", name, verdict.reason);
  if (verdict.kind == VolumeClass::safe_to_try) {
    const bool was_tried = read != nullptr && !read->transfers.empty();
    return conclude(Status::warn, summary, tree,
                    was_tried ? move_elsewhere(facts, storage, index)
                              : Strings{"# Only a read settles it:", "ais-check --path " + shell_word(name)});
  }
  auto fix = verdict.fix;
  if (verdict.kind == VolumeClass::unknown) {
    append(fix,
           {"# A driver that cannot serve this stack may hang. To read all the same:",
            again_with(storage.paths.empty() ? formatted("--path {} --force-read", shell_word(name)) : "--force-read",
                       facts)});
  }
  if (fix.empty() || alternative_to(index, facts, storage) != nullptr) {
    append(fix, move_elsewhere(facts, storage, index));
  }
  return conclude(verdict.kind == VolumeClass::unknown ? Status::unknown : Status::fail, summary, tree, fix);
}

Result judge_named_paths(const Facts& facts, const Storage& storage) {
  Findings findings;
  Strings good;
  for (const auto& path : storage.paths) {
    const auto result = judge_volume(facts, storage, path.volume, path.given);
    if (result.status != Status::fail && path.lacks_direct_io) {
      findings.add(Status::fail, formatted("{}: this file has no direct I/O, says statx", path.given),
                   {"files that are journaled, encrypted or verity-protected have none"},
                   {"# Copy it to a folder without those attributes:", "lsattr " + shell_word(path.given)});
    } else if (result.status == Status::pass) {
      good.push_back(result.summary);
      findings.note(result.evidence);
    } else {
      findings.add(result);
    }
  }
  return findings.or_pass(join_some(good, 2));
}

Result judge_any_volume(const Facts& facts, const Storage& storage) {
  if (storage.volumes.empty()) {
    auto fix = facts.host ? pass_volume(facts.host->container) : Strings{};
    if (fix.empty()) fix = {"# Mount an xfs or ext4 volume on a local NVMe drive."};
    return conclude(Status::fail, "no data volume is mounted", {"overlays, tmpfs, single files and /boot do not count"},
                    fix);
  }
  std::vector<Result> results;
  for (const auto index : volumes_by_promise(facts)) {
    results.push_back(judge_volume(facts, storage, index, storage.volumes[index].mount));
  }
  auto best = results.front();
  if (best.status == Status::pass || best.status == Status::warn || results.size() == 1) return best;
  if (best.status == Status::fail) {
    best.summary = formatted("none of the {} data volumes has a fast path", results.size());
  }
  best.evidence.clear();
  for (std::size_t index = 0; index < std::min(results.size(), kMostTrees); ++index) {
    best.evidence.push_back(results[index].summary);
    for (const auto& line : results[index].evidence) best.evidence.push_back("  " + line);
  }
  return best;
}

}  // namespace

Result check_volume(const Context& context) {
  const auto& facts = context.facts;
  if (!facts.storage) return not_observed(facts);
  const auto& storage = *facts.storage;
  if (!storage.paths.empty()) return judge_named_paths(facts, storage);
  if (storage.mount_table_error != 0) {
    return conclude(Status::unknown, "the mounts cannot be listed",
                    {"/proc/self/mountinfo: " + errno_text(storage.mount_table_error)},
                    {"sudo mount -t proc proc /proc"});
  }
  return judge_any_volume(facts, storage);
}

}  // namespace ais
