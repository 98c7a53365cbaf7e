#include <unistd.h>

#include "base/quoting.h"
#include "cli/commands.h"
#include "system/descriptor.h"
#include "system/progress.h"
#include "system/startup.h"
#include "worker/messages.h"
#include "worker/server.h"

namespace ais {
namespace {

int run(int count, const char* const* arguments) {
  if (count == 2 && arguments[1] == kWorkerFlag) serve_as_worker();
  prepare_process();
  const auto options = parse_options(count, arguments);
  if (!options) return 0;
  if (!options->quiet) Progress::enable();
  require_usable_outputs(*options);
  switch (options->command) {
    case Command::bench:
      return run_bench(*options);
    case Command::compare:
      return run_compare(*options);
    case Command::explain:
      return run_explain(*options);
    default:
      return run_check(*options);
  }
}

}  // namespace
}  // namespace ais

int main(int count, char** arguments) {
  try {
    return ais::run(count, arguments);
  } catch (const std::bad_alloc&) {
    ais::write_all(STDERR_FILENO, "ais-check: out of memory\n");
  } catch (const std::exception& error) {
    ais::write_all(STDERR_FILENO, "ais-check: " + ais::printable(error.what()) + "\n");
  }
  return 2;
}
