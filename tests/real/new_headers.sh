#!/usr/bin/env bash
# Compiles the worker against the HIP headers of Debian testing, so that the assertions of vendor_abi.h are checked.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tools/common.sh
source "$root/tools/common.sh"

need_build_packages
need debian-archive-keyring
folder=$root/build/hip-headers-new
if [ ! -e "$folder/.complete" ]; then
  refresh_package_lists
  state=$root/build/apt-testing
  mkdir -p "$state/lists/partial" "$state/empty"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(package_mirror) forky main" >"$state/sources.list"
  printf 'Dir::State::lists "%s";\nDir::Cache "%s";\nDir::Etc::sourcelist "%s";\nDir::Etc::sourceparts "%s";\n' \
    "$state/lists" "$state" "$state/sources.list" "$state/empty" >"$state/apt.conf"
  APT_CONFIG=$state/apt.conf apt-get -qq update
  APT_CONFIG=$state/apt.conf unpack "$folder" libamdhip64-dev
fi

grep -q hipDriverProcAddressQueryResult "$folder/usr/include/hip/hip_runtime_api.h" || die "these headers are too old"
g++ -std=c++20 -fsyntax-only -Wall -Wextra -Wno-missing-field-initializers -Werror -DFMT_HEADER_ONLY -D__HIP_PLATFORM_AMD__ \
  -I"$root/src" -isystem "$folder/usr/include" "$root"/src/worker/{libraries,device_buffer,proof,benchmark}.cpp
echo "the declarations agree with HIP $(awk '/define HIP_VERSION_M/ { printf "%s.", $3 }' "$folder/usr/include/hip/hip_version.h")"
