#include "worker/client.h"

#include "base/lists.h"
#include "loader/trace.h"
#include "system/startup.h"

namespace ais {

Worker::Worker(const Environment& environment, Seconds timeout)
    : child_({own_executable(), std::string(kWorkerFlag)}, with_loader_log(environment)), timeout_(timeout) {}

const std::vector<Search>& Worker::searches() {
  const auto log = parse_loader_log(child_.take_output());
  append(searches_, log.searches);
  if (!log.fatal.empty() || !log.last_other_line.empty()) {
    last_words_ = log.fatal.empty() ? log.last_other_line : log.fatal;
  }
  return searches_;
}

std::vector<Search> Worker::take_searches() {
  searches();
  return std::exchange(searches_, {});
}

void Worker::give_up(const std::string& ending) {
  child_.kill();
  searches();
  mishap_ = {step_, ending, child_.timed_out(), last_words_};
}

std::optional<std::string> Worker::next_reply() {
  while (!mishap_) {
    const auto line = child_.receive(timeout_, listener_ ? std::string_view() : step_);
    if (!line) {
      give_up(child_.ending());
    } else if (line->starts_with(kReplyTag)) {
      return line->substr(kReplyTag.size());
    } else if (line->starts_with(kStepTag)) {
      step_ = line->substr(kStepTag.size());
      if (listener_) listener_(step_);
    } else {
      give_up("sent an answer that makes no sense");
    }
  }
  return std::nullopt;
}

}  // namespace ais
