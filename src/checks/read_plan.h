#pragma once

#include "checks/result.h"
#include "facts/facts.h"

namespace ais {

struct ReadTarget {
  std::size_t volume = 0;
  std::string path;
};

/// What may safely be read, and into what.
struct ReadPlan {
  std::optional<Result> obstacle;  ///< why nothing may be
  std::vector<ReadTarget> targets;
  bool one_is_enough = false;
  std::vector<GpuChoice> gpus;
  Findings left_out;  ///< reads that are due and cannot be tried
};

/// Needs the results of the checks before read.direct.
ReadPlan plan_reads(const Context& context);

/// Whether a direct read was verified: into this GPU and from this volume, where they are given.
bool was_verified(const Facts& facts, std::string_view gpu = {}, std::optional<std::size_t> volume = {});

/// The indices of all volumes, those first that are proven or most likely to work.
std::vector<std::size_t> volumes_by_promise(const Facts& facts);

}  // namespace ais
