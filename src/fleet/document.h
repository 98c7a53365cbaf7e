#pragma once

#include "base/json.h"
#include "base/units.h"

namespace ais {

constexpr std::size_t kMaxDocumentBytes = 16 * kMiB;

/// The bytes of a capture or report. Throws JsonError, with a cause that does not name the file.
std::string read_document(const std::string& path);

}  // namespace ais
