#pragma once

#include <map>

#include "base/text.h"

namespace ais {

struct Mount {
  std::uint64_t id = 0;
  std::uint64_t parent = 0;
  std::string device;  ///< "major:minor"
  std::string root;    ///< what of the file system is mounted: "/" unless it is a bind mount
  std::string point;
  std::string file_system;
  std::string source;
  std::string options;  ///< of the file system, not of this mount
};

/// Parses /proc/PID/mountinfo. Lines that do not fit are left out.
std::vector<Mount> parse_mountinfo(std::string_view text);

class MountTable {
 public:
  explicit MountTable(std::vector<Mount> mounts);

  [[nodiscard]] const std::vector<Mount>& mounts() const { return mounts_; }
  /// The mount that serves a canonical path, overmounts considered; null if it is outside our root.
  [[nodiscard]] const Mount* serving(std::string_view path) const;

 private:
  std::vector<Mount> mounts_;
  std::map<std::pair<std::uint64_t, std::string>, std::size_t> by_parent_and_point_;
};

}  // namespace ais
