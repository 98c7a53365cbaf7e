#include "app/process.h"

#include <cerrno>

#include "base/error.h"
#include "base/lists.h"
#include "system/files.h"

namespace ais {
namespace {

std::vector<std::uint64_t> status_numbers(std::string_view status, std::string_view key, int base = 10) {
  const auto line = replaced(std::string(before(after(status, formatted("\n{}:", key)), "\n")), "\t", " ");
  std::vector<std::uint64_t> numbers;
  for (const auto field : split(line, ' ')) {
    if (const auto number = parse_unsigned(field, base)) numbers.push_back(*number);
  }
  return numbers;
}

/// Of a process with several ids, the one that is not root: it may have chosen the libraries.
std::uint32_t least_privileged(const std::vector<std::uint64_t>& ids) {
  const auto* other = first(ids, [](std::uint64_t id) { return id != 0; });
  return other != nullptr ? static_cast<std::uint32_t>(*other) : 0;
}

}  // namespace

Strings parse_mapped_files(std::string_view maps) {
  Strings files;
  for (const auto line : split(maps, '\n')) {
    const auto permissions = before(after(line, " "), " ");
    if (contains(permissions, "x") && contains(line, " /")) {
      add_once(files, "/" + replaced(std::string(after(line, " /")), "\\012", "\n"));
    }
  }
  return files;
}

Process observe_process(int pid) {
  const auto folder = formatted("/proc/{}/", pid);
  const auto read = [&](const char* name) {
    auto content = read_file(folder + name);
    if (!content) {
      throw Refusal(formatted("--pid {}: {}", pid,
                              content.error == ENOENT || content.error == ESRCH
                                  ? "no such process"
                                  : errno_text(content.error) + "; run as its user or as root"));
    }
    return std::move(content.value);
  };
  const auto status = read("status");
  const auto users = status_numbers(status, "Uid");
  const auto capabilities = status_numbers(status, "CapEff", 16);
  if (users.empty() || capabilities.empty()) throw Refusal(formatted("--pid {}: its user cannot be told", pid));
  Process process{
      {least_privileged(users), least_privileged(status_numbers(status, "Gid")),
       mapped(status_numbers(status, "Groups"), [](std::uint64_t id) { return static_cast<std::uint32_t>(id); }),
       capabilities.front()},
      parse_environment(read("environ")),
      parse_mapped_files(read("maps"))};
  if (process.mapped_libraries.empty()) throw Refusal(formatted("--pid {}: it has ended, or is a kernel thread", pid));
  if (status_numbers(read("status"), "Uid") != users) {
    throw Refusal(formatted("--pid {}: it changed its user just now; try again", pid));
  }
  const auto ids = status_numbers(status, "NSpid");
  process.inner_pid = ids.empty() ? pid : static_cast<int>(ids.back());
  const auto their_root = file_info(folder + "root/");
  const auto our_root = file_info("/");
  process.shares_our_files = link_target(folder + "ns/mnt") == link_target("/proc/self/ns/mnt") &&
                             their_root->device == our_root->device && their_root->inode == our_root->inode;
  return process;
}

}  // namespace ais
