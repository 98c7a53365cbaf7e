#pragma once

#include <string>

#include "base/record.h"

namespace ais {

AIS_ENUM(Answer, unknown, no, yes)

constexpr Answer answer_of(bool yes) { return yes ? Answer::yes : Answer::no; }

/// An answer and what gave it; for an unknown, why nothing did.
struct Finding {
  Answer answer = Answer::unknown;
  std::string source;
  AIS_RECORD(answer, source)
};

/// A worker that crashed or hung.
struct Mishap {
  std::string step;
  std::string ending;  ///< "was killed by SIGABRT"
  bool timed_out = false;
  std::string last_words;
  AIS_RECORD(step, ending, timed_out, last_words)
};

}  // namespace ais
