#include "checks/volume_model.h"

#include "base/lists.h"
#include "base/quoting.h"

namespace ais {
namespace {

VolumeVerdict experimental_rdma(std::string what, std::string layer) {
  return {VolumeClass::unknown,
          std::move(what) + " is experimental: it needs amdgpu-dkms 31.40 or later and a hardware RDMA NIC",
          std::move(layer)};
}

VolumeVerdict judge_layer(const BlockDevice& device) {
  const auto verdict = [&](VolumeClass kind, std::string_view why, Strings fix = {}) {
    return VolumeVerdict{kind, formatted("{} {}", label(device), why), device.name, std::move(fix)};
  };
  const auto unsupported = [&](Strings fix = {}) {
    return verdict(VolumeClass::unsupported, "has no fast path", std::move(fix));
  };
  const auto by_driver = [&] { return verdict(VolumeClass::safe_to_try, "works only with newer drivers"); };
  switch (device.kind) {
    case BlockKind::hidden:
      return verdict(VolumeClass::unknown, "is not in sysfs");
    case BlockKind::partition:
      return {};
    case BlockKind::nvme:
    case BlockKind::nvme_multipath:
      if (device.type.empty()) return verdict(VolumeClass::unknown, "cannot be told");
      if (device.type == "rdma" && device.paths <= 1) return experimental_rdma(label(device), device.name);
      if (device.kind == BlockKind::nvme) return device.type == "pcie" ? VolumeVerdict{} : unsupported();
      if (device.type != "pcie" && device.type != "rdma") return unsupported();
      return unsupported({"# Add nvme_core.multipath=N to the kernel command line, and reboot."});
    case BlockKind::md:
      if (has(Strings{"linear", "raid0", "raid1", "raid10"}, device.type)) return by_driver();
      return has(Strings{"raid4", "raid5", "raid6", "multipath"}, device.type)
                 ? unsupported()
                 : verdict(VolumeClass::unknown, "has a level that cannot be told");
    case BlockKind::device_mapper:
      if (device.type == "CRYPT" || device.type == "mpath") return unsupported();
      if (device.type == "LVM" && lvm_feature(device).empty()) return by_driver();
      return verdict(
          VolumeClass::unknown,
          lvm_feature(device) == "RAID" ? "has a level that sysfs does not show" : "is not known to be safe for AIS",
          {"# See what it is; linear, striped and RAID 0, 1 and 10 are safe to try:", "sudo dmsetup table"});
    default:
      return unsupported();
  }
}

VolumeVerdict judge_stack(const BlockDevice& device) {
  auto worst = judge_layer(device);
  const bool is_virtual =
      device.kind == BlockKind::partition || device.kind == BlockKind::md || device.kind == BlockKind::device_mapper;
  if (is_virtual && device.below.empty() && worst.kind < VolumeClass::unknown) {
    return {VolumeClass::unknown, label(device) + " does not show its members", device.name};
  }
  for (const auto& member : device.below) {
    if (auto verdict = judge_stack(member); verdict.kind > worst.kind) worst = std::move(verdict);
  }
  return worst;
}

VolumeVerdict judge_file_system(const Volume& volume) {
  const auto& type = volume.file_system;
  if (type.empty()) return {VolumeClass::unknown, "its mount is not in the mount table"};
  if (type == "autofs") {
    return {VolumeClass::unknown,
            "it is an automount that is not mounted",
            "",
            {"# Mount it first:", "ls " + shell_word(volume.mount)}};
  }
  if (type.starts_with("nfs") &&
      any(volume.options, [](const std::string& option) { return option.starts_with("proto=rdma"); })) {
    auto verdict = experimental_rdma("NFS over RDMA", "");
    verdict.fix = {"# hipFile takes NFS only with:", "export HIPFILE_UNSUPPORTED_FILE_SYSTEMS=true"};
    return verdict;
  }
  if (type != "ext4" && type != "xfs" && type != "raw") {
    return {VolumeClass::unsupported, formatted("{}{} has no fast path; only ext4 and xfs do", type,
                                                type.starts_with("nfs") ? " without RDMA" : "")};
  }
  const auto* mode = first(volume.options, [](const std::string& option) {
    return option.starts_with("data=") && option != "data=ordered";
  });
  if (mode == nullptr && volume.alignment == 0U) {
    return {VolumeClass::safe_to_try, "the files at its top have no direct I/O, says statx"};
  }
  if (mode == nullptr) return {};
  return {VolumeClass::unsupported,
          formatted("ext4 is mounted with {}, and hipFile needs data=ordered", *mode),
          "",
          {formatted("# Remove {} from its line in /etc/fstab; a remount cannot change it:", *mode),
           formatted("sudo umount {0} && sudo mount {0}", shell_word(volume.mount))}};
}

void draw(const BlockDevice& device, const std::string& indent, bool last, const VolumeVerdict& verdict,
          Strings& lines) {
  const bool blocks = verdict.layer == device.name && verdict.kind >= VolumeClass::unknown;
  lines.push_back(formatted("{}{} {}{}{}", indent, last ? "`-" : "|-", label(device),
                            device.pci.empty() ? "" : " at " + device.pci, blocks ? "  <- blocks" : ""));
  for (const auto& member : device.below) {
    draw(member, indent + (last ? "   " : "|  "), &member == &device.below.back(), verdict, lines);
  }
}

}  // namespace

VolumeVerdict classify(const Volume& volume) {
  auto verdict = judge_file_system(volume);
  if (volume.stack) {
    // On a tie the lower layer is named, since mending the file system would not help.
    if (auto below = judge_stack(*volume.stack); below.kind >= verdict.kind) verdict = std::move(below);
  } else if (verdict.kind == VolumeClass::eligible) {
    verdict = {VolumeClass::unknown, "its block device is hidden"};
  }
  if (volume.unresponsive && verdict.kind != VolumeClass::unsupported) {
    return {VolumeClass::unknown, "it does not answer"};
  }
  return verdict;
}

Strings stack_tree(const Volume& volume) {
  const auto verdict = classify(volume);
  auto details = volume.options;
  details.insert(details.begin(), volume.file_system.empty() ? "hidden" : volume.file_system);
  if (volume.alignment > 0U) details.push_back(formatted("direct I/O aligned to {}", *volume.alignment));
  Strings lines{formatted("{} ({}){}", volume.mount, join(details),
                          verdict.layer.empty() && verdict.kind >= VolumeClass::unknown ? "  <- blocks" : "")};
  if (volume.stack) draw(*volume.stack, "", true, verdict, lines);
  return lines;
}

}  // namespace ais
