#include "checks/link_model.h"

#include <limits>

#include "checks/route_model.h"
#include "checks/stack_description.h"

namespace ais {
namespace {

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
