#pragma once

#include "facts/storage.h"

namespace ais {

/// "thin", "cache", "RAID"...; empty for a linear or striped volume, and for what is not LVM.
std::string_view lvm_feature(const BlockDevice& device);

/// "md0 (raid0)".
std::string label(const BlockDevice& device);

/// The devices at the bottom of the stack, each once.
std::vector<const BlockDevice*> drives_of(const Volume& volume);

/// "xfs on md0 (raid0) on 4 NVMe drives".
std::string stack_summary(const Volume& volume);

}  // namespace ais
