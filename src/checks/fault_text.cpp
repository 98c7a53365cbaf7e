#include "checks/fault_text.h"

#include "base/lists.h"
#include "base/paths.h"
#include "base/symbols.h"

namespace ais {

std::string chain_text(const Fault& fault) {
  Strings links;
  for (const auto& link : fault.chain) {
    links.push_back(links.empty() || folder_of(link) != folder_of(fault.chain.front()) ? link : file_name(link));
  }
  return join(links, " -> ");
}

const Lead* lead_of(const Fault& fault, std::initializer_list<LeadKind> kinds) {
  return first(fault.leads, [&](const Lead& lead) { return has(kinds, lead.kind); });
}

void add_folded_symbols(const Strings& symbols, FaultText& text) {
  if (symbols.empty()) return;
  Strings some(symbols.begin(),
               symbols.begin() + static_cast<std::ptrdiff_t>(std::min<std::size_t>(symbols.size(), 3)));
  some = mapped(some, demangled);
  text.evidence.push_back(formatted("{} undefined with it: {}{}", counted(symbols.size(), "symbol"), join(some),
                                    symbols.size() > some.size() ? ", ..." : ""));
}

}  // namespace ais
