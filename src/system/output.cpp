#include "system/output.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "system/descriptor.h"
#include "system/files.h"
#include "system/trust.h"

namespace ais {
namespace {

[[noreturn]] void refuse(std::string_view path, std::string_view reason) {
  throw Refusal(formatted("cannot write {}: {}", path, reason));
}

/// The descriptor that a name such as /dev/stdout stands for. Those names must never be replaced.
std::optional<std::uint64_t> own_descriptor(const std::string& path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const auto folder = folder_of(path);
  return folder == "/dev/fd" || folder == "/proc/self/fd" ? parse_unsigned(file_name(path)) : std::nullopt;
}

int write_and_rename(const std::string& path, std::string_view content) {
  const auto folder = Descriptor::open(folder_of(path), O_PATH | O_DIRECTORY);
  if (!folder) return folder.error();
  std::uint64_t salt = 0;
  if (getrandom(&salt, sizeof salt, 0) < 0) return errno;
  const auto draft = formatted(".ais-check.{:x}", salt);
  const Descriptor file(openat(folder.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return file.error();
  if (const auto old = file_info(path, Links::keep); old && old->type == FileType::regular && old->owner == geteuid()) {
    fchmod(file.get(), old->mode & 0777);
  }
  int error = write_all(file.get(), content);
  if (error == 0 &&
      (fsync(file.get()) != 0 || renameat(folder.get(), draft.c_str(), folder.get(), file_name(path).c_str()) != 0)) {
    error = errno;
  }
  if (error != 0) unlinkat(folder.get(), draft.c_str(), 0);
  return error;
}

}  // namespace

void write_stdout(std::string_view content) {
  if (const int error = write_all(STDOUT_FILENO, content)) refuse("to stdout", errno_text(error));
}

void require_writable(const std::string& path) {
  if (own_descriptor(path) || path == "/dev/null") return;
  const auto folder = folder_of(path);
  if (const auto link = planted_link(folder); !link.empty()) refuse(path, link + " is another user's symbolic link");
  if (faccessat(AT_FDCWD, folder.c_str(), W_OK | X_OK, AT_EACCESS) != 0) refuse(path, errno_text(errno));
  const auto old = file_info(path, Links::keep);
  if (old && old->type != FileType::regular && old->type != FileType::symlink) refuse(path, "it is not a regular file");
}

void replace_file(const std::string& path, std::string_view content) {
  require_writable(path);
  if (path == "/dev/null") return;
  const auto descriptor = own_descriptor(path);
  const int error = descriptor ? write_all(static_cast<int>(*descriptor), content) : write_and_rename(path, content);
  if (error != 0) refuse(path, errno_text(error));
}

}  // namespace ais
