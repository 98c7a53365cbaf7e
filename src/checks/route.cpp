#include "base/quoting.h"
#include "checks/advice.h"
#include "checks/checks.h"
#include "checks/gpu_model.h"
#include "checks/link_model.h"
#include "checks/read_plan.h"
#include "checks/route_model.h"
#include "checks/volume_model.h"

namespace ais {
namespace {

/// The pairs of GPU and drive that share one verdict and reason.
struct Group {
  Route route;
  bool verified = false;
  Strings pairs;
  Strings ports;
};

void report(const Group& group, const Facts& facts, Findings& findings, Strings& notes) {
  const auto& route = group.route;
  const Strings evidence{join_some(group.pairs, 3), route.reason};
  if (route.kind == RouteKind::refused && group.verified) {
    findings.add(Status::warn, "the read worked on a route that mainline kernels refuse", evidence,
                 {"# This kernel lists more host bridges. One such patched list corrupted data: ask its vendor about "
                  "this bridge."});
  } else if (route.kind == RouteKind::refused) {
    Strings fix{"# Use a drive on the GPU's own PCIe switch, or a kernel that lists this host bridge. To see the tree:",
                again_with("--no-read -v", facts)};
    if (route.shares_switch) {
      fix = {
          "# Switch redirection off on these ports, which weakens their isolation. Add to the kernel command line, and "
          "reboot:",
          formatted("#   pci=disable_acs_redir={}", join(group.ports, ";"))};
    }
    findings.add(Status::fail,
                 route.shares_switch ? "ACS sends DMA through a host bridge that the kernel refuses"
                                     : "the kernel refuses DMA across this host bridge",
                 evidence, fix);
  } else if (route.kind == RouteKind::unknown && !group.verified) {
    findings.add(
        Status::unknown, "cannot tell whether the kernel allows the route", evidence,
        {"# Let a read settle it, or let root read the ACS settings:", "sudo " + again_with("--only pci", facts)});
  } else {
    notes.push_back(route.reason + ":");
    notes.push_back("  " + evidence.front());
  }
}

void report_links(const Facts& facts, const PciTree& tree, const std::vector<const Volume*>& volumes,
                  Findings& findings) {
  Strings reported;
  const auto examine = [&](const std::string& address, const std::string& name, Endpoint kind) {
    for (const auto& link : weak_links(tree, address, kind)) {
      if (has(reported, link.device)) continue;
      reported.push_back(link.device);
      findings.add(
          Status::warn,
          formatted("the link of {} trained at {}, and can do {}", name, link_text(link.now), link_text(link.possible)),
          {formatted("between {} and {}", link.device, tree.devices.at(link.device).parent)},
          {"# Reseat the device, and check its slot, cable and bifurcation setting:",
           formatted("sudo lspci -vv -s {} | grep -E 'LnkCap|LnkSta'", shell_word(link.device))});
    }
  };
  for (const auto* volume : volumes) {
    for (const auto* drive : drives_of(*volume)) examine(drive->pci, drive->name, Endpoint::drive);
  }
  for (const auto* gpu : judged_gpus(facts)) examine(gpu->pci, "GPU " + gpu->pci, Endpoint::gpu);
}

}  // namespace

Result check_route(const Context& context) {
  const auto& facts = context.facts;
  if (auto skip = context.blocked_by({"gpu.visible", "volume.fastpath"})) return *skip;
  if (!facts.storage || !facts.pci) return not_observed(facts);
  const auto& storage = *facts.storage;
  auto indices = mapped(storage.paths, &NamedPath::volume);
  if (indices.empty() && !storage.volumes.empty()) indices = {volumes_by_promise(facts).front()};
  const auto gpus = judged_gpus(facts);
  if (indices.empty() || gpus.empty()) return skipped_for(indices.empty() ? "volume.fastpath" : "gpu.visible");

  std::map<std::tuple<RouteKind, bool, std::string>, Group> groups;
  std::vector<const Volume*> volumes;
  for (const auto index : indices) {
    const auto& volume = storage.volumes[index];
    if (has(volumes, &volume)) continue;
    volumes.push_back(&volume);
    const auto drives = drives_of(volume);
    if (drives.empty() || any(drives, [](const BlockDevice* drive) { return drive->pci.empty(); })) {
      if (was_verified(facts, {}, index)) continue;
      if (!may_be_read(volume)) return skipped_for("volume.fastpath");
    }
    for (const auto* gpu : gpus) {
      for (const auto* drive : drives) {
        const auto route = route_between(facts, gpu->pci, drive->pci);
        const bool verified = was_verified(facts, gpu->pci, index);
        auto& group = groups.try_emplace({route.kind, verified, route.reason}, Group{route, verified}).first->second;
        group.pairs.push_back(formatted("{} to GPU {}", drive->name, gpu->pci));
        for (const auto& port : route.redirecting_ports) add_once(group.ports, port);
      }
    }
  }
  Findings findings;
  Strings notes;
  for (const auto& entry : groups) report(entry.second, facts, findings, notes);
  for (const auto& volume : storage.volumes) {
    if (storage.paths.empty() && may_be_read(volume)) add_once(volumes, &volume);
  }
  report_links(facts, *facts.pci, volumes, findings);
  if (findings.empty()) findings.note(notes);
  const bool direct =
      !groups.empty() && all(groups, [](const auto& entry) { return entry.second.route.kind == RouteKind::direct; });
  return findings.or_pass(direct ? "direct, below a shared PCIe switch"
                                 : "the kernel allows DMA between each GPU and drive");
}

}  // namespace ais
