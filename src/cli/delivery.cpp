#include <unistd.h>

#include "cli/commands.h"
#include "system/output.h"
#include "system/progress.h"

namespace ais {

void deliver(std::string_view text, const Options& options) {
  if (!options.output.empty()) {
    replace_file(options.output, text);
  } else if (!options.quiet) {
    write_stdout(text);
  }
}

bool wants_colour(const Options& options) {
  return options.output.empty() && is_terminal(STDOUT_FILENO) && variable(own_environment(), "NO_COLOR").empty();
}

}  // namespace ais
