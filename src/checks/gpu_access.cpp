#include <cerrno>

#include "base/quoting.h"
#include "checks/advice.h"
#include "checks/checks.h"
#include "checks/gpu_model.h"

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
    if (evidence.size() < 3) {
      evidence.push_back(formatted("{}: EACCES; mode {:o}, group {}", node.path, node.mode, node.group));
    }
  }
  return conclude(Status::fail,
                  formatted("user {} may not open {}", host.user, join_some(mapped(denied, &DeviceNode::path), 2)),
                  evidence, join_groups(denied, host.container));
}

Result unreachable_node(std::string summary, const DeviceNode& node, Container container) {
  auto fix = pass_devices(container);
  if (fix.empty() && node.error == EPERM) {
    fix = {"# A cgroup withholds the GPUs. Ask the scheduler for one, as in:", "srun --gpus=1 ais-check"};
  }
  if (fix.empty()) {
    fix = {"# The driver should have made this node. See what it said:", kGpuDriverLog};
  }
  const auto reason = node.error == ENOENT  ? "missing"
                      : node.error == EPERM ? "denied by the device cgroup"
                                            : errno_text(node.error);
  return conclude(Status::fail, std::move(summary),
                  {formatted("{}: {} ({})", node.path, reason, errno_name(node.error))}, fix);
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
                    {"# See what it said; a GPU may need a reset:", kGpuDriverLog});
  }
  auto nodes = mapped(gpus.nodes, &GpuNode::render);
  const auto withheld = filtered(nodes, [](const DeviceNode& node) { return node.error != 0; });
  nodes.insert(nodes.begin(), gpus.kfd);
  if (gpus.kfd.error != 0 && gpus.kfd.error != EACCES) {
    return unreachable_node(gpus.kfd.error == ENOENT ? "/dev/kfd is missing" : "/dev/kfd cannot be opened", gpus.kfd,
                            container);
  }
  if (const auto denied = filtered(nodes, [](const DeviceNode& node) { return node.error == EACCES; });
      !denied.empty()) {
    return denied_access(denied, *facts.host);
  }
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

}  // namespace ais
