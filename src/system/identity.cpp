#include "system/identity.h"

#include <grp.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

namespace ais {

std::uint32_t effective_user() { return geteuid(); }

ActingAs::ActingAs(const Identity& identity) {
  if (geteuid() != 0) return;
  constexpr std::uint64_t kSysAdmin = 1U << 21;
  if (identity.user == 0) {
    // A root process that was stripped of its capabilities must not get them back through our worker.
    if ((identity.capabilities & kSysAdmin) == 0) prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED);
    return;
  }
  own_groups_.resize(static_cast<std::size_t>(getgroups(0, nullptr)));
  acting_ = getgroups(static_cast<int>(own_groups_.size()), own_groups_.data()) >= 0 &&
            setgroups(identity.groups.size(), identity.groups.data()) == 0 && setegid(identity.group) == 0 &&
            seteuid(identity.user) == 0;
  if (!acting_) throw Refusal(formatted("cannot act as user {}: {}", identity.user, errno_text(errno)));
}

ActingAs::~ActingAs() {
  if (acting_ && seteuid(0) == 0 && setegid(getgid()) == 0) setgroups(own_groups_.size(), own_groups_.data());
}

void give_up_borrowed_rights() {
  const auto user = geteuid();
  const auto group = getegid();
  if (user == getuid()) return;
  if (setresgid(group, group, group) != 0 || setresuid(user, user, user) != 0) _exit(126);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

}  // namespace ais
