#pragma once

#include "checks/result.h"

// Each check is a pure function of the facts. The catalog gives their ids and order.
namespace ais {

Result check_p2pdma(const Context& context);
Result check_known_issues(const Context& context);
Result check_driver(const Context& context);
Result check_gpu_access(const Context& context);
Result check_gpu_visible(const Context& context);
Result check_gpu_ais(const Context& context);
Result check_hip_active(const Context& context);
Result check_hip_ais(const Context& context);
Result check_hip_stack(const Context& context);
Result check_hipfile_library(const Context& context);
Result check_hipfile_settings(const Context& context);
Result check_volume(const Context& context);
Result check_route(const Context& context);
Result check_direct_read(const Context& context);
Result check_hipfile_read(const Context& context);
Result check_app_loads(const Context& context);

}  // namespace ais
