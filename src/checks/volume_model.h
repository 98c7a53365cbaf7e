#pragma once

#include "facts/storage.h"

namespace ais {

/// From best to worst. The last two are not to be tried.
AIS_ENUM(VolumeClass, eligible, safe_to_try, unknown, unsupported)

struct VolumeVerdict {
  VolumeClass kind = VolumeClass::eligible;
  std::string reason;
  std::string layer;  ///< the name of the block device that decides; empty if the file system does
  Strings fix;
};

VolumeVerdict classify(const Volume& volume);
inline bool may_be_read(const Volume& volume) { return classify(volume).kind <= VolumeClass::safe_to_try; }

/// The devices at the bottom of the stack, each once.
std::vector<const BlockDevice*> drives_of(const Volume& volume);
/// "xfs on md0 (raid0) on 4 NVMe drives".
std::string stack_summary(const Volume& volume);
/// A line for each layer, with the one that blocks marked.
Strings stack_tree(const Volume& volume);

}  // namespace ais
