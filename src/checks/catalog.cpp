#include "checks/catalog.h"

#include <array>

#include "checks/checks.h"

namespace ais {
namespace {

constexpr unsigned kNeedsProof = kNeedsHip | kNeedsStorage | kNeedsRead;

constexpr std::array<Check, 16> kChecks{{
    {"kernel.p2pdma", check_p2pdma, 0, "Does the running kernel have PCI peer-to-peer DMA?",
     "Fails on a kernel built without `CONFIG_PCI_P2PDMA`, as those of Debian 12 and 13, RHEL 8, Oracle UEK and Ubuntu "
     "22.04 (5.15) are. The evidence is a GPU on which AIS is up, a kernel config or `/proc/kallsyms`. Where a "
     "container hides all three, it is unknown until a read settles it.",
     "Boot a kernel that has the option: Ubuntu 22.04 HWE or later, RHEL 9.4 or later, SLES 15.7 or later, or your own "
     "build. No boot parameter switches it on."},
    {"kernel.known_issues", check_known_issues, 0, "Is it a kernel on which AIS is known to be unsafe or absent?",
     "Fails on RHEL 9.8 and 10.2, where peer-to-peer DMA can corrupt memory, and under WSL2. Nothing is read on such a "
     "kernel without `--force-read`.",
     "Boot another release. Until then, set `HIPFILE_FORCE_COMPAT_MODE=true` for applications."},
    {"driver.ais", check_driver, 0, "Is the loaded amdgpu one with AIS, and is it switched on?",
     "Fails with no AMD GPU, with amdgpu not loaded, with a distribution's own amdgpu, and with "
     "`amdgpu.ais_disabled=1`. It judges the loaded module, which after an upgrade is not the installed one.",
     "Install amdgpu-dkms 30.20.1 or later, remove `ais_disabled`, and reboot."},
    {"gpu.access", check_gpu_access, 0, "Can this user open /dev/kfd and the render nodes?",
     "Fails if `/dev/kfd` does not open, if file permissions deny a render node, or if no GPU is left. A render node "
     "that is missing or that a cgroup denies is a GPU that a scheduler withheld, and no fault. Warns under sudo, "
     "since root can open what the user cannot.",
     "Join the group that the report names by number. In a container, pass the devices and that group in."},
    {"gpu.visible", check_gpu_visible, 0, "Which GPUs are left after cgroups and the *_VISIBLE_DEVICES filters?",
     "`ROCR_VISIBLE_DEVICES` filters and renumbers first; then `HIP_VISIBLE_DEVICES` or, without it, "
     "`CUDA_VISIBLE_DEVICES`. Fails if none is left. Warns of an entry that matches no GPU, which ends the list.",
     "Set one of the variables, not two."},
    {"gpu.ais", check_gpu_ais, 0, "Can each visible GPU do AIS?",
     "The driver brings AIS up only on a discrete GPU with all of its memory behind the PCI BAR that is no SR-IOV "
     "virtual function and is not attached to the CPU by XGMI; current drivers also refuse in any virtual machine. An "
     "integrated GPU beside discrete ones is left out. Older drivers give no sign that AIS came up, so it is unknown "
     "until a read settles it.",
     "For a small BAR, enable Above 4G Decoding and Resizable BAR in the firmware. The other causes need other "
     "hardware or bare metal."},
    {"hip.active", check_hip_active, kNeedsHip, "Which HIP runtime does the loader give, and does it load?",
     "The real loader is asked for `libamdhip64.so` and each `libamdhip64.so.N` seen on the host. The answer from the "
     "earliest place in its search order wins, then the highest major. Fails if there is none, if it does not load, "
     "crashes or hangs, or if it sees none of the visible GPUs. Warns of an unwritable `TMPDIR`, on which HIP crashes, "
     "and under sudo, which drops `LD_LIBRARY_PATH`.",
     "Make an installed runtime known to the loader, with `LD_LIBRARY_PATH` or `ldconfig`, or mend the library that "
     "the report names."},
    {"hip.ais", check_hip_ais, kNeedsHip, "Does that runtime offer hipAmdFileRead and hipAmdFileWrite?",
     "`hipGetProcAddress` must return 0, status 0 and a pointer for both. They came with ROCm 7.2. Without a usable "
     "GPU that call cannot answer, and the names in the file do.",
     "Switch to an installed runtime that has AIS, or install ROCm 7.2 or later. A wheel that bundles HIP must be "
     "replaced by one built for such a release."},
    {"hip.stack", check_hip_stack, kNeedsHip, "Do HIP, HSA, comgr and hipFile come from one install, once each?",
     "Warns of two copies of one part in a process, of parts from different installs, of HIP names that lead to "
     "different runtimes, and of a Python environment that bundles a HIP of its own.",
     "Put one install first on `LD_LIBRARY_PATH`, and judge a Python environment with `--app`."},
    {"hipfile.library", check_hipfile_library, kNeedsHip | kNeedsHipFile, "Does libhipfile.so.0 load with its API?",
     "Warns if it is absent or out of the loader's reach: ROCm 7.2 has it as a separate package. Fails if it is there "
     "and does not load, or lacks a function.",
     "Install hipFile from the same ROCm release as the runtime."},
    {"hipfile.settings", check_hipfile_settings, 0, "Do the HIPFILE_* variables leave the fast path on?",
     "Fails on `HIPFILE_FORCE_COMPAT_MODE=true`. Warns of a value other than true or false, which hipFile ignores, of "
     "an unknown variable, and of `HIPFILE_UNSUPPORTED_FILE_SYSTEMS=true`, which risks corruption.",
     "Unset the variable, or set it to true or false."},
    {"volume.fastpath", check_volume, kNeedsStorage, "Is every --path eligible? Without one, is any data volume?",
     "Eligible is xfs, ext4 in ordered mode, or a raw device, on local NVMe. Linear or striped LVM and RAID 0, 1 and "
     "10 on local NVMe warn until a read settles them. Stacks that are known not to work fail; hidden and experimental "
     "ones are unknown. Neither is read without `--force-read`, because older drivers hang on them.",
     "Move the data to the eligible volume that the report names, or rebuild the layer that it marks."},
    {"pci.route", check_route, kNeedsStorage,
     "Will the kernel allow DMA between each GPU and each drive of those volumes?",
     "It does below a shared switch with no ACS redirection, and across the host bridge on AMD Zen and listed Intel "
     "bridges. A verified read turns a predicted refusal into a warning. Also warns of a link that trained below the "
     "ability of both its ends.",
     "Use a drive on the GPU's switch, or switch redirection off with `pci=disable_acs_redir=`. Reseat a device whose "
     "link trained down."},
    {"read.direct", check_direct_read, kNeedsProof, "Did hipAmdFileRead put the right bytes into each GPU?",
     "1 MiB is read with `O_DIRECT` over poisoned GPU memory; code, status, count and every byte are checked. Unknown "
     "if a GPU has under 1 GiB free, or if the volume has nothing to write to or read.",
     "Look the error up with `ais-check explain`, and give `--path` a folder that you can write."},
    {"read.hipfile", check_hipfile_read, kNeedsProof | kNeedsHipFile | kNeedsHipFileRead,
     "Did hipFileRead, with its fallback off?",
     "The same read through hipFile. A failure here after a good direct read means that applications fall back to "
     "POSIX I/O without a word.",
     "Use the hipFile of the active runtime's release."},
    {"app.loads", check_app_loads, 0, "With --app or libs: does every library, symbol and symbol version resolve?",
     "The system's loader traces the file without running it. Fails on a missing library, version or symbol, a damaged "
     "or foreign file, and an executable stack that this glibc refuses. Unknown for a script, and for a file with its "
     "own loader or an audit library.",
     "Each fault comes with its own fix. A packager should load an optional library such as hipFile with `dlopen`."},
}};

}  // namespace

std::span<const Check> catalog() { return kChecks; }

}  // namespace ais
