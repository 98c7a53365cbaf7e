#pragma once

#include "checks/result.h"
#include "facts/facts.h"

namespace ais {

AIS_ENUM(Verdict, ready, not_ready, undetermined)

struct Judgement {
  Verdict verdict = Verdict::undetermined;
  bool proven = false;
  std::vector<Result> results;
};

/// The ids of the checks that count. Throws Refusal for an unknown id, or if none is left.
Strings selected_checks(const Request& request);

/// The Needs of those checks, or-ed together.
unsigned needs_of(const Strings& selected);

/// Every check's own result, before the selection applies.
Context run_checks(const Facts& facts, const Strings& selected);

Judgement judge(const Facts& facts);

}  // namespace ais
