#pragma once

#include <array>

#include "base/environment.h"
#include "base/record.h"

namespace ais {

AIS_ENUM(Container, none, docker, podman, apptainer, kubernetes)

struct Host {
  std::string name;
  std::string kernel;
  std::string cpu_vendor;
  std::uint64_t cpu_family = 0;
  bool virtual_machine = false;
  bool wsl = false;
  Container container = Container::none;
  std::uint32_t user = 0;
  Environment variables;  ///< only those that the checks read
  AIS_RECORD(name, kernel, cpu_vendor, cpu_family, virtual_machine, wsl, container, user, variables)
};

// The variables that hipFile reads (src/amd_detail/environment.h of hipFile).
constexpr std::array<std::string_view, 3> kHipFileSwitches{"HIPFILE_ALLOW_COMPAT_MODE", "HIPFILE_FORCE_COMPAT_MODE",
                                                           "HIPFILE_UNSUPPORTED_FILE_SYSTEMS"};
constexpr std::array<std::string_view, 4> kHipFileTunables{"HIPFILE_STATS_LEVEL", "HIPFILE_ASYNC_BUFFER_SIZE",
                                                           "HIPFILE_HOST", "HIPFILE_DEVICE_STREAM_POOL_SIZE"};

}  // namespace ais
