#pragma once

#include <string>

#include "system/descriptor.h"
#include "system/environment.h"

namespace ais {

/// TMPDIR if it can be written, else the first usual place that can; empty if none can.
std::string writable_temporary_folder(const Environment& environment);

/// A private temporary folder. A janitor process removes it when we end, even by SIGKILL.
class ScratchFolder {
 public:
  /// Throws Refusal.
  explicit ScratchFolder(const Environment& environment);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  Descriptor lifeline_;
  int janitor_ = -1;
};

}  // namespace ais
