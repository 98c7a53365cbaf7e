#pragma once

#include <span>

#include "checks/result.h"

namespace ais {

/// What must be observed for a check and its prerequisites. The kernel and the GPUs always are.
enum Needs : std::uint8_t {
  kNeedsHip = 1,
  kNeedsHipFile = 2,
  kNeedsStorage = 4,
  kNeedsRead = 8,
  kNeedsHipFileRead = 16
};

struct Check {
  std::string_view id;
  Result (*judge)(const Context&);
  unsigned needs;
  std::string_view question;
  std::string_view causes;
  std::string_view fixes;

  /// Whether this is its id or its group.
  [[nodiscard]] bool goes_by(std::string_view name) const { return id == name || before(id, ".") == name; }
};

/// Every check, in the order of judging. `explain`, docs/checks.md and the man page all come from this table.
std::span<const Check> catalog();

}  // namespace ais
