#pragma once

#include "facts/facts.h"

namespace ais {

/// The PCIe tree above the GPUs and drives, with link speeds, ACS and NUMA nodes.
Strings pci_drawing(const Facts& facts);
/// A table of the route from each readable volume to each GPU.
Strings route_table(const Facts& facts);
/// What a file loads, each library with the rule that found it.
Strings library_tree(const LoadedFile& file);

}  // namespace ais
