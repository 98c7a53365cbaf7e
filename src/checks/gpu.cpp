#include <cerrno>

#include "base/lists.h"
#include "base/quoting.h"
#include "base/units.h"
#include "checks/advice.h"
#include "checks/checks.h"
#include "checks/gpu_model.h"
#include "checks/read_plan.h"

namespace ais {
namespace {

Strings join_groups(const std::vector<DeviceNode>& denied, Container container) {
  Strings groups;
  for (const auto& node : denied) add_once(groups, std::to_string(node.group));
  const bool group_would_do =
      all(denied, [](const DeviceNode& node) { return (node.mode & 060) == 060 && node.group != 0; });
  if (denied.front().mode == 0) {
    return {"# The node, or a folder above it, is closed to everyone. See which:",
            "namei -l " + shell_word(denied.front().path)};
  }
  if (!group_would_do) {
    return {"# No group that a user could join may open it. On the host, with a udev rule to make it last:",
            formatted("sudo chgrp render {0} && sudo chmod 660 {0}", shell_word(denied.front().path))};
  }
  switch (container) {
    case Container::docker:
      return {"# Start the container with the group:",
              formatted("docker run --group-add {} ...", join(groups, " --group-add "))};
    case Container::podman:
      return {formatted("# Join the node's group on the host (here it shows as {}), and keep it in the container:",
                        join(groups)),
              "podman run --group-add keep-groups ..."};
    case Container::kubernetes:
      return {formatted("# In the pod's spec: securityContext: {{supplementalGroups: [{}]}}", join(groups))};
    default:
      return {container == Container::apptainer ? "# On the host, join the group, then log in again:"
                                                : "# Join the group, then log in again:",
              formatted("sudo usermod -aG {} \"$USER\"", join(groups, ","))};
  }
}

Result denied_access(const std::vector<DeviceNode>& denied, const Host& host) {
  Strings evidence;
  for (const auto& node : denied) {
    if (evidence.size() < 3)
      evidence.push_back(formatted("{}: EACCES; mode {:o}, group {}", node.path, node.mode, node.group));
  }
  return conclude(Status::fail,
                  formatted("user {} may not open {}", host.user, join_some(mapped(denied, &DeviceNode::path), 2)),
                  evidence, join_groups(denied, host.container));
}

Result unreachable_node(std::string summary, const DeviceNode& node, Container container) {
  auto fix = pass_devices(container);
  if (fix.empty() && node.error == EPERM)
    fix = {"# A cgroup withholds the GPUs. Ask the scheduler for one, as in:", "srun --gpus=1 ais-check"};
  if (fix.empty())
    fix = {"# The driver should have made this node. See what it said:", "sudo dmesg | grep -iE 'amdgpu|kfd'"};
  const auto reason = node.error == ENOENT  ? "missing"
                      : node.error == EPERM ? "denied by the device cgroup"
                                            : errno_text(node.error);
  return conclude(Status::fail, std::move(summary),
                  {formatted("{}: {} ({})", node.path, reason, errno_name(node.error))}, fix);
}

std::string gpu_line(const Gpu& gpu, std::string_view remark) {
  return formatted("{} {}, {}: {}", gpu.pci, model_name(gpu), gfx_name(gpu), remark);
}

std::string tally(const std::vector<const Gpu*>& gpus) {
  std::map<std::string, int> counts;
  for (const auto* gpu : gpus) ++counts[gfx_name(*gpu)];
  return join(mapped(counts, [](const auto& entry) { return formatted("{} x {}", entry.second, entry.first); }));
}

Result judge_gpu(const Gpu& gpu, const Facts& facts) {
  if (!gpu.ais_sign.empty()) return pass("", {gpu_line(gpu, "AIS is up, by " + gpu.ais_sign)});
  if (was_verified(facts, gpu.pci)) return pass("", {gpu_line(gpu, "AIS is up, by a verified read")});
  if (is_virtual_function(gpu)) {
    return conclude(Status::fail, "AIS does not come up on an SR-IOV virtual function",
                    {gpu_line(gpu, formatted("virtual function 1002:{:04x}", gpu.device_id))},
                    {"# Use a bare-metal node with whole GPUs."});
  }
  if (is_integrated(gpu)) {
    return conclude(Status::fail, "AIS does not come up on an APU", {gpu_line(gpu, "integrated")},
                    {"# Use a discrete GPU. An APU shares memory with the CPU, so ordinary reads serve it."});
  }
  if (has_large_bar(gpu) == false) {
    return conclude(Status::fail, "AIS needs a large BAR: all GPU memory visible over PCIe",
                    {gpu_line(gpu, formatted("{} of {} is visible", bytes_text(gpu.visible_vram.value_or(0)),
                                             bytes_text(gpu.vram.value_or(0))))},
                    {"# In the firmware setup, enable Above 4G Decoding and Resizable BAR, and reboot."});
  }
  if (gpu.xgmi_to_cpu) {
    return conclude(Status::fail, "AIS does not come up on a GPU attached to the CPU by XGMI",
                    {gpu_line(gpu, "XGMI link to the CPU")}, {"# Use a node with PCIe GPUs."});
  }
  const bool guest = facts.host && facts.host->virtual_machine;
  return conclude(Status::unknown,
                  guest ? "no sign that AIS came up; current drivers refuse it in a virtual machine"
                        : "the driver gives no sign that AIS came up",
                  {gpu_line(gpu, "no capability bit 0x40 and no p2pmem, which older drivers never show")},
                  {"# A verified read settles it. The driver may also have logged it:", "sudo dmesg | grep AIS"});
}

}  // namespace

Result check_gpu_access(const Context& context) {
  const auto& facts = context.facts;
  if (!facts.gpus || !facts.host || !facts.kernel) return not_observed(facts);
  const auto& gpus = *facts.gpus;
  const auto container = facts.host->container;
  if (has_no_amd_gpu(facts) || facts.kernel->driver.loaded == Answer::no) return skipped_for("driver.ais");
  if (gpus.hung) {
    return conclude(Status::fail, "the GPU driver does not answer",
                    {"reading its sysfs files or opening its nodes hung"},
                    {"# See what it said; a GPU may need a reset:", "sudo dmesg | grep -iE 'amdgpu|kfd'"});
  }
  auto nodes = mapped(gpus.nodes, &GpuNode::render);
  const auto withheld = filtered(nodes, [](const DeviceNode& node) { return node.error != 0; });
  nodes.insert(nodes.begin(), gpus.kfd);
  if (gpus.kfd.error != 0 && gpus.kfd.error != EACCES) {
    return unreachable_node(gpus.kfd.error == ENOENT ? "/dev/kfd is missing" : "/dev/kfd cannot be opened", gpus.kfd,
                            container);
  }
  if (const auto denied = filtered(nodes, [](const DeviceNode& node) { return node.error == EACCES; }); !denied.empty())
    return denied_access(denied, *facts.host);
  if (gpus.topology_error != 0) {
    return conclude(Status::unknown, "the list of GPUs cannot be read",
                    {"/sys/class/kfd/kfd/topology: " + errno_text(gpus.topology_error)},
                    {"# Make sysfs readable here:", "sudo mount -t sysfs sysfs /sys"});
  }
  if (withheld.size() == gpus.nodes.size()) {
    const DeviceNode unlisted{"the GPUs in the KFD topology", gpus.denied_nodes > 0 ? EPERM : ENOENT};
    return unreachable_node("no GPU's render node can be opened", withheld.empty() ? unlisted : withheld.front(),
                            container);
  }
  Findings findings;
  for (const auto& node : withheld) {
    if (node.error == ENOENT || node.error == EPERM) {
      findings.note({formatted("{} is withheld: {}", node.path,
                               node.error == ENOENT ? "missing" : "denied by the device cgroup")});
    } else {
      findings.add(unreachable_node(node.path + " cannot be opened", node, Container::none));
    }
  }
  if (const auto warning = sudo_warning(facts, "hides group problems")) findings.add(*warning);
  const auto held_back = withheld.size() + gpus.denied_nodes;
  return findings.or_pass(formatted("can open /dev/kfd and {}{}",
                                    counted(gpus.nodes.size() - withheld.size(), "render node"),
                                    held_back > 0 ? formatted("; {} withheld from this job", held_back) : ""));
}

Result check_gpu_visible(const Context& context) {
  const auto& facts = context.facts;
  if (auto skip = context.blocked_by({"gpu.access"})) return *skip;
  if (!facts.gpus || !facts.host) return not_observed(facts);
  if (facts.gpus->topology_error != 0 || !facts.kernel) return skipped_for("gpu.access");
  const auto seen = visibility(facts);
  const auto steps = mapped(seen.steps, [](const FilterStep& step) {
    return formatted("{}={} leaves {} of {}", step.variable, step.value, step.after, step.before);
  });
  if (seen.nodes.empty()) {
    const auto* culprit = first(seen.steps, [](const FilterStep& step) { return step.after == 0; });
    if (culprit == nullptr) return skipped_for("gpu.access");
    Strings fix{"unset " + culprit->variable};
    if (culprit != seen.steps.data())
      fix.insert(fix.begin(), "# The second filter counts among the GPUs that the first one left.");
    return conclude(Status::fail, formatted("{} hides every GPU", culprit->variable), steps, fix);
  }
  Findings findings;
  findings.note(steps);
  for (const auto& step : seen.steps) {
    if (step.ignored.empty()) continue;
    const auto valid = step.value.substr(0, step.value.size() - std::min(step.value.size(), step.ignored.size() + 1));
    findings.add(Status::warn,
                 formatted("{} is ignored from '{}' on, which matches no further GPU", step.variable, step.ignored), {},
                 {formatted("export {}={}", step.variable, shell_word(valid))});
  }
  const auto chosen = chosen_gpus(facts);
  for (const auto* gpu : chosen) {
    const auto parts = filtered(seen.nodes, [&](const GpuNode* node) { return node->gpu == gpu->pci; }).size();
    findings.note({gpu_line(*gpu, parts > 1 ? counted(parts, "partition") : "visible")});
  }
  const auto total = facts.gpus->physical.size();
  return findings.or_pass(chosen.size() == total
                              ? tally(chosen)
                              : formatted("{}, of {} on this node", tally(chosen), counted(total, "GPU")));
}

Result check_gpu_ais(const Context& context) {
  const auto& facts = context.facts;
  if (auto skip = context.blocked_by({"driver.ais", "kernel.p2pdma", "gpu.visible"})) return *skip;
  const auto gpus = judged_gpus(facts);
  if (gpus.empty()) return not_observed(facts);
  Findings findings;
  std::map<std::string, Result> by_reason;
  for (const auto* gpu : gpus) {
    const auto verdict = judge_gpu(*gpu, facts);
    if (verdict.status == Status::pass) {
      findings.note(verdict.evidence);
    } else if (const auto [entry, added] = by_reason.try_emplace(verdict.summary, verdict); !added) {
      append(entry->second.evidence, verdict.evidence);
    }
  }
  for (const auto& entry : by_reason) findings.add(entry.second);
  const auto left_out = filtered(chosen_gpus(facts), [&](const Gpu* gpu) { return !has(gpus, gpu); });
  for (const auto* gpu : left_out) findings.note({gpu_line(*gpu, "integrated, so left out")});
  return findings.or_pass(formatted("AIS is up on {}{}", counted(gpus.size(), "GPU"),
                                    left_out.empty() ? "" : "; the integrated one is left out"));
}

}  // namespace ais
