#pragma once

#include "base/text.h"

namespace ais {

/// For a virtual or conda environment's folder or any python: the prefix of its packages. Empty for anything else.
std::string python_environment_of(const std::string& path);

/// That environment's own copies of HIP and hipFile, after the libraries in it that are linked to either.
Strings bundled_rocm(const std::string& python_environment);

}  // namespace ais
