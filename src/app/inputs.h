#pragma once

#include <memory>

#include "app/wheel.h"
#include "base/text.h"
#include "base/units.h"
#include "facts/loading.h"
#include "system/scratch_folder.h"

namespace ais {

/// The files that some arguments stand for: each file itself, and the native code in each folder and wheel.
class Inputs {
 public:
  /// Throws Refusal for an argument that cannot be used.
  Inputs(const Strings& arguments, const Environment& environment, Seconds timeout);

  [[nodiscard]] const Strings& files() const { return files_; }
  /// Folders that cannot be searched, and wheels for another operating system.
  [[nodiscard]] const std::vector<Fault>& faults() const { return faults_; }
  /// Whether two files come from wheels that are never installed together.
  [[nodiscard]] bool are_rivals(const std::string& one, const std::string& other) const;
  /// Names an unpacked file by its wheel, as in /dist/pkg.whl/pkg/ext.so.
  [[nodiscard]] std::string as_shown(std::string text) const;

 private:
  void add_folder(const std::string& folder, int depth);
  void add_wheel(const std::string& path, const Environment& environment);

  Strings files_;
  std::vector<Fault> faults_;
  std::unique_ptr<ScratchFolder> scratch_;
  std::vector<UnpackedWheel> wheels_;
};

/// Throws Refusal unless `path` leads to something within the deadline.
void require_present(const std::string& path, Seconds timeout);

}  // namespace ais
