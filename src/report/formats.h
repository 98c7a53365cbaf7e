#pragma once

#include "report/report.h"

namespace ais {

struct TextStyle {
  bool verbose = false;
  bool colour = false;
};

/// The facts serve the drawings that only this format has.
std::string as_text(const Report& report, const Facts& facts, const TextStyle& style);
std::string as_junit(const Report& report);
std::string as_prometheus(const Report& report);
/// Labels for Node Feature Discovery.
std::string as_nfd(const Report& report);

}  // namespace ais
