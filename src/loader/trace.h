#pragma once

#include <unordered_map>

#include "base/units.h"
#include "facts/loading.h"
#include "loader/elf.h"
#include "loader/loader_log.h"
#include "system/environment.h"

namespace ais {

/// One file, what the loader would load with it, and what would go wrong.
struct Trace {
  std::string path;
  ElfKind kind = ElfKind::unreadable;
  std::vector<LoadedLibrary> libraries;
  std::vector<Fault> faults;
};

/// The environment in which the loader reports its searches and runs nothing extra.
Environment with_loader_log(Environment environment);

/// Asks the system's loader about files, without running any of their code.
class Tracer {
 public:
  Tracer(const Environment& environment, Seconds timeout);

  /// `overrides` replace variables of the environment for this one question.
  Trace trace(const std::string& path, const Environment& overrides = {});
  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] Seconds timeout() const { return timeout_; }

 private:
  const std::string& resolved(const std::string& path);
  void ask_loader(Trace& trace, const Environment& overrides);
  void add_libraries(Trace& trace, const LoaderLog& log);
  void add_symbol_faults(Trace& trace, const LoaderLog& log);

  Environment environment_;
  Seconds timeout_;
  std::unordered_map<std::string, std::string> canonical_paths_;
};

/// The files that `library` needs, directly or not, each after those that it needs itself.
Strings dependencies_of(const std::string& library, const std::vector<LoadedLibrary>& loaded);

}  // namespace ais
