#pragma once

#include "checks/stack_description.h"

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

/// A line for each layer, with the one that blocks marked.
Strings stack_tree(const Volume& volume);

}  // namespace ais
