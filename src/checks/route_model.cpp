#include "checks/route_model.h"

#include <limits>

#include "checks/rules.h"
#include "checks/volume_model.h"

namespace ais {
namespace {

std::string root_bus(const PciTree& tree, const Strings& chain) { return tree.devices.at(chain.back()).parent; }

/// Fills in whether the host bridge carries peer-to-peer traffic, and why.
Answer host_bridge_allows(const Host& host, const PciTree& tree, const std::string& bus_a, const std::string& bus_b,
                          std::string& reason) {
  if (cpu_allows_p2p(host.cpu_vendor, host.cpu_family)) {
    reason = "every AMD Zen CPU allows that";
    return Answer::yes;
  }
  for (const auto& bus : {bus_a, bus_b}) {
    const auto found = tree.host_bridges.find(bus);
    const auto id = found == tree.host_bridges.end() ? "" : found->second;
    const auto rule = host_bridge_rule(id);
    if (rule == BridgeRule::listed || (rule == BridgeRule::within_one_bridge && bus_a == bus_b)) {
      reason = formatted("the kernel lists host bridge {}", id);
      continue;
    }
    reason = rule == BridgeRule::unlisted
                 ? formatted("host bridge {} is not on the kernel's list", id.empty() ? "of " + bus : id)
                 : formatted("the kernel allows host bridge {} only within one root bus", id);
    if (!host.cpu_vendor.empty()) return Answer::no;
    reason += ", and the CPU cannot be told";
    return Answer::unknown;
  }
  return Answer::yes;
}

/// Of a chain, the devices that have a link to their parent: every second one, below the root port.
Strings linked_devices(const Strings& chain) {
  Strings linked;
  for (std::size_t index = 0; index + 1 < chain.size(); index += 2) linked.push_back(chain[index]);
  return linked;
}

PciLink possible_link(const PciTree& tree, const PciDevice& device) {
  const auto& port = tree.devices.at(device.parent).best_link;
  return {std::min(device.best_link.speed, port.speed), std::min(device.best_link.width, port.width)};
}

double payload_rate(const PciLink& link) {
  const double encoding = link.speed < 8 ? 8.0 / 10 : link.speed < 64 ? 128.0 / 130 : 242.0 / 256;
  return link.speed * 1e9 / 8 * link.width * encoding;
}

}  // namespace

Strings ancestry(const PciTree& tree, const std::string& address) {
  Strings chain;
  for (auto device = tree.devices.find(address);
       device != tree.devices.end() && !has(chain, device->first) && chain.size() < 256;
       device = tree.devices.find(device->second.parent)) {
    chain.push_back(device->first);
  }
  return chain;
}

Route route_between(const Facts& facts, const std::string& gpu, const std::string& drive) {
  if (!facts.pci || !facts.host) return {.reason = "the PCI tree was not observed"};
  const auto& tree = *facts.pci;
  const auto from = ancestry(tree, gpu);
  const auto to = ancestry(tree, drive);
  if (from.empty() || to.empty()) {
    return {.reason = formatted("{} is not in the PCI tree", from.empty() ? gpu : "the drive")};
  }

  const auto meeting = std::find_first_of(from.begin(), from.end(), to.begin(), to.end());
  Route route{.hops = from.size() + to.size(), .shares_switch = meeting != from.end()};
  bool acs_unread = false;
  if (route.shares_switch) {
    Strings way(from.begin(), meeting + 1);
    way.insert(way.end(), to.begin(), std::find(to.begin(), to.end(), *meeting));
    route.hops = way.size() - 1;
    route.redirecting_ports =
        filtered(way, [&](const std::string& port) { return tree.devices.at(port).acs_redirect == Answer::yes; });
    acs_unread =
        any(way, [&](const std::string& port) { return tree.devices.at(port).acs_redirect == Answer::unknown; });
    if (route.redirecting_ports.empty() && !acs_unread) {
      return {RouteKind::direct, route.hops, true, {}, "direct, below the shared bridge " + *meeting};
    }
  }
  std::string bridge;
  const auto allowed = host_bridge_allows(*facts.host, tree, root_bus(tree, from), root_bus(tree, to), bridge);
  if (route.shares_switch && route.redirecting_ports.empty()) {
    route.kind = allowed == Answer::yes ? RouteKind::allowed : RouteKind::unknown;
    route.reason = formatted(
        "below a shared bridge whose ACS settings only root can read; if they redirect through the host bridge, {}",
        bridge);
    return route;
  }
  route.kind = allowed == Answer::yes  ? RouteKind::host_bridge
               : allowed == Answer::no ? RouteKind::refused
                                       : RouteKind::unknown;
  route.reason =
      formatted("{} the host bridge; {}",
                route.shares_switch ? formatted("ACS on {} redirects traffic through", join(route.redirecting_ports))
                                    : "no shared switch, so traffic crosses",
                bridge);
  return route;
}

Route route_to_volume(const Facts& facts, const std::string& gpu, const Volume& volume) {
  std::optional<Route> worst;
  for (const auto* drive : drives_of(volume)) {
    auto route = route_between(facts, gpu, drive->pci);
    if (!worst || std::pair(route.kind, route.hops) > std::pair(worst->kind, worst->hops)) worst = std::move(route);
  }
  return worst.value_or(Route{.reason = "the volume has no PCI drive"});
}

const Gpu* nearest_gpu(const Facts& facts, const std::vector<const Gpu*>& gpus, const Volume& volume) {
  const auto drives = drives_of(volume);
  if (!facts.pci || drives.empty()) return nullptr;
  const auto numa_node = [&](const std::string& address) { return facts.pci->devices.at(address).numa_node; };
  const Gpu* nearest = nullptr;
  std::tuple<RouteKind, bool, bool, std::size_t> shortest;
  for (const auto* gpu : gpus) {
    const auto route = route_to_volume(facts, gpu->pci, volume);
    if (route.kind >= RouteKind::unknown || !facts.pci->devices.contains(drives.front()->pci)) continue;
    const std::tuple distance{route.kind, !route.shares_switch, numa_node(gpu->pci) != numa_node(drives.front()->pci),
                              route.hops};
    if (nearest != nullptr && distance >= shortest) continue;
    nearest = gpu;
    shortest = distance;
  }
  return nearest;
}

std::vector<WeakLink> weak_links(const PciTree& tree, const std::string& address, Endpoint kind) {
  const auto chain = ancestry(tree, address);
  std::vector<WeakLink> weak;
  if (any(chain, [&](const std::string& name) { return tree.devices.at(name).suspended; })) return weak;
  for (const auto& name : linked_devices(chain)) {
    const auto& now = tree.devices.at(name).link;
    const auto possible = possible_link(tree, tree.devices.at(name));
    const bool slow = now.speed > 0 && now.speed < possible.speed;
    const bool narrow = now.width > 0 && now.width < possible.width;
    // An idle GPU lowers its link's speed, and then its width. Only a narrow link at full speed is surely a fault.
    if (kind == Endpoint::gpu ? narrow && !slow : narrow || slow) weak.push_back({name, now, possible});
  }
  return weak;
}

double link_ceiling(const PciTree& tree, const Strings& gpus, const Volume& volume) {
  const auto drives = mapped(drives_of(volume), &BlockDevice::pci);
  const auto side_rate = [&](const Strings& endpoints, const Strings& others, Endpoint kind) {
    std::map<std::string, double> rate_by_bottleneck;  // endpoints behind one bottleneck share it
    for (const auto& endpoint : endpoints) {
      std::pair<std::string, double> narrowest{"", std::numeric_limits<double>::infinity()};
      for (const auto& name : linked_devices(ancestry(tree, endpoint))) {
        const bool above_both = all(others, [&](const std::string& other) { return has(ancestry(tree, other), name); });
        const auto& device = tree.devices.at(name);
        auto link = device.link;
        if (kind == Endpoint::gpu && link.speed < possible_link(tree, device).speed) {
          link = possible_link(tree, device);  // it wakes up under load
        }
        if (!above_both && payload_rate(link) < narrowest.second) narrowest = {name, payload_rate(link)};
      }
      if (narrowest.first.empty() || narrowest.second == 0) return 0.0;
      rate_by_bottleneck.insert(narrowest);
    }
    double total = 0;
    for (const auto& entry : rate_by_bottleneck) total += entry.second;
    return total;
  };
  return std::min(side_rate(drives, gpus, Endpoint::drive), side_rate(gpus, drives, Endpoint::gpu));
}

std::string link_text(const PciLink& link) { return formatted("{:g} GT/s x{}", link.speed, link.width); }

}  // namespace ais
