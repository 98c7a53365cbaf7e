#pragma once

#include "checks/result.h"
#include "facts/loading.h"

namespace ais {

struct FaultText {
  Strings evidence;
  Strings fix;
};

/// "/app/main -> libinner.so".
std::string chain_text(const Fault& fault);
/// The first lead of one of these kinds, or null.
const Lead* lead_of(const Fault& fault, std::initializer_list<LeadKind> kinds);
void add_folded_symbols(const Strings& symbols, FaultText& text);

}  // namespace ais
