// A stand-in for libhipfile, with the real one's silent fallback. STANDIN_FAULT=hipfile-declines keeps it off the fast
// path, and hipfile-abort crashes it as it loads.

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

struct Status {
  int error;
  int hip_error;
};

struct Description {
  int type;
  std::intptr_t descriptor;
};

namespace {

constexpr int kInternalError = 5030;

bool is(const char* name, const char* value) {
  const char* actual = std::getenv(name);
  return actual != nullptr && strcasecmp(actual, value) == 0;
}

__attribute__((constructor)) void on_load() {
  if (is("STANDIN_FAULT", "hipfile-abort")) std::abort();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): hipFile's names
extern "C" {

int hipGetProcAddress(const char* name, void** function, int version, std::uint64_t flags, int* status);

Status hipFileDriverOpen() { return {}; }
Status hipFileDriverClose() { return {}; }
Status hipFileBufRegister() { return {}; }
Status hipFileBufDeregister() { return {}; }
void hipFileHandleDeregister() {}
ssize_t hipFileWrite() { return -kInternalError; }

Status hipFileHandleRegister(std::intptr_t* handle, const Description* description) {
  *handle = static_cast<int>(description->descriptor);
  // The real one reopens the descriptor with its flags, which fails for these.
  const int flags = fcntl(static_cast<int>(*handle), F_GETFL);
  return {(flags & O_TMPFILE) == O_TMPFILE || (flags & O_NOFOLLOW) != 0 ? kInternalError : 0, 0};
}

ssize_t hipFileRead(std::intptr_t handle, void* to, std::size_t size, off_t offset, off_t /*buffer_offset*/) {
  int (*read_file)(std::intptr_t, void*, std::uint64_t, std::int64_t, std::uint64_t*, int*) = nullptr;
  int status = 0;
  hipGetProcAddress("hipAmdFileRead", reinterpret_cast<void**>(&read_file), 0, 0, &status);
  std::uint64_t copied = 0;
  const bool fast =
      read_file != nullptr && !is("STANDIN_FAULT", "hipfile-declines") && !is("HIPFILE_FORCE_COMPAT_MODE", "true");
  if (fast && read_file(handle, to, size, offset, &copied, &status) == 0) return static_cast<ssize_t>(copied);
  return is("HIPFILE_ALLOW_COMPAT_MODE", "false") ? -kInternalError : pread(static_cast<int>(handle), to, size, offset);
}
}
// NOLINTEND(readability-identifier-naming)
