#include "hardware/pci.h"

#include <fcntl.h>
#include <linux/pci_regs.h>

#include <charconv>

#include "base/paths.h"
#include "system/descriptor.h"
#include "system/files.h"

namespace ais {
namespace {

bool is_address(std::string_view name) {
  return name.size() >= 12 && name[name.size() - 2] == '.' && name[name.size() - 5] == ':';
}

std::string id_of(const std::string& folder) {
  return formatted("{:04x}:{:04x}", read_number(folder + "/vendor", 16).value_or(0),
                   read_number(folder + "/device", 16).value_or(0));
}

PciLink read_link(const std::string& prefix) {
  PciLink link{.width = static_cast<std::uint32_t>(read_number(prefix + "_link_width").value_or(0))};
  const auto speed = read_attribute(prefix + "_link_speed");
  std::from_chars(speed.data(), speed.data() + speed.size(), link.speed);
  // A link that is down reads as all ones.
  return link.width <= 32 && link.speed > 0 && link.speed < 1000 ? link : PciLink{};
}

Answer read_acs(const std::string& folder) {
  const auto config = Descriptor::open(folder + "/config", O_RDONLY);
  if (!config) return Answer::unknown;
  if (file_info(config.get())->size == PCI_CFG_SPACE_SIZE) return Answer::no;  // no extended capabilities
  return acs_redirects([&](std::uint32_t offset) {
    std::uint32_t word = 0;
    const bool whole = config.read_at(offset, {reinterpret_cast<char*>(&word), sizeof word}) == sizeof word;
    return whole ? std::optional(word) : std::nullopt;
  });
}

PciDevice read_device(const std::string& folder) {
  return {.parent = file_name(folder_of(folder)),
          .id = id_of(folder),
          .link = read_link(folder + "/current"),
          .best_link = read_link(folder + "/max"),
          .suspended = read_attribute(folder + "/power/runtime_status") == "suspended",
          .numa_node = read_number(folder + "/numa_node"),
          .acs_redirect = read_acs(folder)};
}

/// As pci_host_bridge_dev() in Linux: the bus's first device, if it is 00.0 or a root port.
std::string host_bridge_id(const std::string& bus) {
  const auto names = list_folder(bus, is_address).value;
  if (names.empty()) return {};
  const auto folder = path_in(bus, names.front());
  return names.front().ends_with(":00.0") || read_attribute(folder + "/class").starts_with("0x0604") ? id_of(folder)
                                                                                                     : "";
}

}  // namespace

Answer acs_redirects(const ConfigReader& read) {
  std::uint32_t offset = PCI_CFG_SPACE_SIZE;
  constexpr int kMostCapabilities = (PCI_CFG_SPACE_EXP_SIZE - PCI_CFG_SPACE_SIZE) / 8;
  for (int hops = 0; offset >= PCI_CFG_SPACE_SIZE && hops < kMostCapabilities; ++hops) {
    const auto header = read(offset);
    if (!header || *header == ~0U) return Answer::unknown;
    if (PCI_EXT_CAP_ID(*header) == PCI_EXT_CAP_ID_ACS) {
      const auto registers = read(offset + PCI_ACS_CAP);
      if (!registers) return Answer::unknown;
      return answer_of(((*registers >> 16) & (PCI_ACS_RR | PCI_ACS_CR | PCI_ACS_EC)) != 0);
    }
    offset = PCI_EXT_CAP_NEXT(*header);
  }
  return Answer::no;
}

PciTree observe_pci(const Strings& addresses) {
  PciTree tree;
  for (const auto& address : addresses) {
    const auto target = link_target("/sys/bus/pci/devices/" + address);
    if (target.empty()) continue;
    auto folder = normalized(target.starts_with('/') ? target : "/sys/bus/pci/devices/" + target);
    for (; is_address(file_name(folder)); folder = folder_of(folder)) {
      if (!tree.devices.contains(file_name(folder))) tree.devices[file_name(folder)] = read_device(folder);
    }
    if (!tree.host_bridges.contains(file_name(folder))) tree.host_bridges[file_name(folder)] = host_bridge_id(folder);
  }
  return tree;
}

}  // namespace ais
