#include "checks/stack_description.h"

#include <array>

#include "base/lists.h"

namespace ais {
namespace {

struct LvmFeature {
  std::string_view mark;
  std::string_view name;
};

// LVM's reserved name and uuid suffixes, from lvm(8). All such volumes share the LVM- prefix with linear ones.
constexpr std::array<LvmFeature, 9> kLvmNames{{{"_tdata", "thin"},
                                               {"_tmeta", "thin"},
                                               {"_cdata", "cache"},
                                               {"_corig", "cache"},
                                               {"_wcorig", "cache"},
                                               {"_vdata", "VDO"},
                                               {"_rimage_", "RAID"},
                                               {"_mimage_", "mirror"},
                                               {"_iorig", "integrity"}}};

constexpr std::array<LvmFeature, 7> kLvmLayers{{{"tpool", "thin"},
                                                {"pool", "thin"},
                                                {"tdata", "thin"},
                                                {"vpool", "VDO"},
                                                {"cvol", "cache"},
                                                {"cow", "snapshot"},
                                                {"real", "snapshot"}}};

std::string kind_text(const BlockDevice& device) {
  switch (device.kind) {
    case BlockKind::nvme:
      return device.type == "pcie" ? "NVMe"
                                   : "NVMe over " + (device.type.empty() ? "an unknown transport" : device.type);
    case BlockKind::nvme_multipath:
      return formatted("native NVMe multipath, {} over {}", counted(device.paths, "path"), device.type);
    case BlockKind::device_mapper:
      if (device.type == "CRYPT") return "dm-crypt";
      if (device.type == "mpath") return "dm-multipath";
      return device.type == "LVM" ? std::string(trimmed(formatted("LVM {}", lvm_feature(device)))) : "device-mapper";
    case BlockKind::md:
      return device.type.empty() ? "md" : device.type;
    case BlockKind::other:
      return device.type.empty() ? "not NVMe" : device.type;
    default:
      return std::string(name_of(device.kind));
  }
}

void collect_drives(const BlockDevice& device, std::vector<const BlockDevice*>& drives) {
  if (device.below.empty() && !any(drives, [&](const BlockDevice* drive) { return drive->name == device.name; })) {
    drives.push_back(&device);
  }
  for (const auto& member : device.below) collect_drives(member, drives);
}

}  // namespace

std::string_view lvm_feature(const BlockDevice& device) {
  if (device.kind != BlockKind::device_mapper || device.type != "LVM") return {};
  // The name is GROUP-VOLUME[-LAYER], and a dash within a part is doubled.
  const auto parts = replaced(device.dm_name, "--", ".");
  const auto volume = after(parts, "-");
  if (const auto* named = first(kLvmNames, [&](const LvmFeature& feature) { return contains(volume, feature.mark); })) {
    return named->name;
  }
  const auto layer = device.dm_layer.empty() ? after(volume, "-") : device.dm_layer;
  if (const auto* known = first(kLvmLayers, [&](const LvmFeature& feature) { return layer == feature.mark; })) {
    return known->name;
  }
  return device.dm_layer.empty() ? "" : "layered";
}

std::string label(const BlockDevice& device) {
  return formatted("{} ({})", device.dm_name.empty() ? device.name : device.dm_name, kind_text(device));
}

std::vector<const BlockDevice*> drives_of(const Volume& volume) {
  std::vector<const BlockDevice*> drives;
  if (volume.stack) collect_drives(*volume.stack, drives);
  return drives;
}

std::string stack_summary(const Volume& volume) {
  auto text = volume.file_system.empty() ? "hidden" : volume.file_system;
  const auto drives = drives_of(volume);
  for (const auto* device = volume.stack ? &*volume.stack : nullptr; device != nullptr; device = device->below.data()) {
    if (device->kind != BlockKind::partition) text += " on " + label(*device);
    if (device->below.size() == 1) continue;
    const bool all_nvme = all(drives, [](const BlockDevice* drive) { return drive->kind == BlockKind::nvme; });
    if (!device->below.empty()) text += " on " + counted(drives.size(), all_nvme ? "NVMe drive" : "drive");
    break;
  }
  return text;
}

}  // namespace ais
