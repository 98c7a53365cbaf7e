#pragma once

#include "worker/libraries.h"
#include "worker/sample.h"

namespace ais {

/// One timed run over the sample. Data is verified before and after the timed section.
BenchRequest::Reply measure(const BenchRequest& request, const Hip& hip, const OpenSample& sample);

}  // namespace ais
