#pragma once

#include <initializer_list>
#include <optional>

#include "base/record.h"
#include "base/text.h"

namespace ais {

struct Facts;

AIS_ENUM(Status, pass, warn, fail, unknown, skip)

struct Result {
  std::string id;
  Status status = Status::unknown;
  std::string summary;
  Strings evidence;
  std::string fix;    ///< lines for a shell, with advice as comments; a blank line parts separate fixes
  std::string cause;  ///< of a skip: the check that stands in the way; empty if this one does not apply
  bool selected = true;
  AIS_RECORD(id, status, summary, evidence, fix, cause, selected)
};

Result conclude(Status status, std::string summary, Strings evidence = {}, const Strings& fix = {});
inline Result pass(std::string summary, Strings evidence = {}) {
  return conclude(Status::pass, std::move(summary), std::move(evidence));
}
inline Result not_applicable(std::string why) { return conclude(Status::skip, std::move(why)); }
Result skipped_for(std::string_view cause);
/// For a check whose facts the run or capture lacks.
Result not_observed(const Facts& facts);

/// Gathers the findings of one check. The gravest gives the status and summary.
class Findings {
 public:
  void add(Status status, std::string summary, const Strings& evidence = {}, const Strings& fix = {});
  void add(const Result& finding);
  void note(const Strings& evidence);
  [[nodiscard]] bool empty() const { return findings_.empty(); }
  /// A pass with this summary if there were no findings.
  [[nodiscard]] Result or_pass(std::string summary) const;

 private:
  std::vector<Result> findings_;
  Strings notes_;
};

/// What a check may look at: the facts, and the results of the checks before it.
struct Context {
  const Facts& facts;
  const Strings& selected;
  std::vector<Result> results;

  [[nodiscard]] const Result* result(std::string_view id) const;
  [[nodiscard]] bool failed(std::string_view id) const;
  /// A skip, if one of these failed or was itself skipped for a failure.
  [[nodiscard]] std::optional<Result> blocked_by(std::initializer_list<std::string_view> ids) const;
};

}  // namespace ais
