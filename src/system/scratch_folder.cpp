#include "system/scratch_folder.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/paths.h"
#include "system/child.h"
#include "system/files.h"
#include "system/trust.h"

namespace ais {
namespace {

void remove_tree(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace

std::string writable_temporary_folder(const Environment& environment) {
  for (const auto& folder : Strings{variable(environment, "TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"}) {
    if (can_write_in(folder) && free_bytes(folder) > 0 && planted_link(folder).empty()) return folder;
  }
  return {};
}

ScratchFolder::ScratchFolder(const Environment& environment) {
  const auto parent = writable_temporary_folder(environment);
  if (parent.empty()) throw Refusal("no temporary folder can be written; set TMPDIR to one");
  path_ = path_in(canonical_or_same(parent), "ais-check.XXXXXX");
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || mkdtemp(path_.data()) == nullptr) {
    throw Refusal(formatted("cannot make a folder in {}: {}", parent, errno_text(errno)));
  }
  const Descriptor watched(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  janitor_ = fork();
  if (janitor_ != 0) return;
  setsid();
  dup2(watched.get(), STDIN_FILENO);
  close_descriptors_from(STDOUT_FILENO);
  char nothing = 0;
  while (read(STDIN_FILENO, &nothing, 1) > 0) {
  }
  remove_tree(path_);
  _exit(0);
}

ScratchFolder::~ScratchFolder() {
  remove_tree(path_);
  lifeline_ = {};
  if (janitor_ > 0) waitpid(janitor_, nullptr, 0);
}

}  // namespace ais
