#include "checks/advice.h"
#include "checks/checks.h"
#include "checks/gpu_model.h"
#include "checks/read_plan.h"
#include "checks/rules.h"

namespace ais {
namespace {

constexpr const char* kSettledByRead = "a verified read shows it";

Strings let_the_read_tell(const Facts& facts) {
  return {"# Let a read settle it, or run outside the container:", again_with("", facts)};
}

Result no_gpu(const Gpus& gpus) {
  return conclude(
      Status::fail, gpus.nvidia_on_bus ? "this node has no AMD GPU, but an NVIDIA one" : "this node has no AMD GPU", {},
      gpus.nvidia_on_bus
          ? Strings{"# NVIDIA's counterpart of AIS is GPUDirect Storage, which has its own check:", "gdscheck -p"}
          : Strings{"# Run on a node with an AMD GPU. To judge only the software here:",
                    "ais-check --only hip,hipfile"});
}

}  // namespace

Result check_p2pdma(const Context& context) {
  const auto& facts = context.facts;
  if (!facts.kernel || !facts.host) return not_observed(facts);
  const auto& [answer, source] = facts.kernel->p2pdma;
  const auto has_it = formatted("{} has P2PDMA", facts.host->kernel);
  if (answer == Answer::yes) return pass(has_it, {source});
  if (answer == Answer::no) {
    return conclude(
        Status::fail, formatted("kernel {} was built without CONFIG_PCI_P2PDMA", facts.host->kernel), {source},
        {"# Boot a kernel with CONFIG_PCI_P2PDMA=y: Ubuntu 22.04 HWE or later, RHEL 9.4+, SLES 15.7+,",
         "# or your own build. To see which installed kernels have it:", "grep CONFIG_PCI_P2PDMA /boot/config-*"});
  }
  if (was_verified(facts)) return pass(has_it, {kSettledByRead});
  return conclude(Status::unknown, "cannot tell whether the kernel has P2PDMA", {source}, let_the_read_tell(facts));
}

Result check_known_issues(const Context& context) {
  const auto& facts = context.facts;
  if (!facts.host) return not_observed(facts);
  const auto& release = facts.host->kernel;
  if (const auto name = unsafe_kernel(release); !name.empty()) {
    return conclude(Status::fail, formatted("AIS can corrupt memory on the kernel of {}", name),
                    {formatted("running {}; see AMD's hipFile support matrix", release)},
                    {"# Boot the kernel of RHEL 9.9, 10.3 or later. Until then, keep applications off the fast path:",
                     "export HIPFILE_FORCE_COMPAT_MODE=true"});
  }
  if (facts.host->wsl || contains(lowered(release), "microsoft-standard")) {
    return conclude(Status::fail, "WSL2 has no AIS", {facts.host->wsl ? "/dev/dxg exists" : "running " + release},
                    {"# Use Linux on bare metal."});
  }
  return pass("none known for this kernel");
}

Result check_driver(const Context& context) {
  const auto& facts = context.facts;
  if (!facts.kernel || !facts.gpus) return not_observed(facts);
  const auto& driver = facts.kernel->driver;
  if (has_no_amd_gpu(facts)) return no_gpu(*facts.gpus);
  if (driver.loaded == Answer::no) {
    return conclude(Status::fail, "the amdgpu driver is not loaded", {"there is no /sys/module/amdgpu"},
                    {"# Install amdgpu-dkms 30.20.1 or later, then:", "sudo modprobe amdgpu"});
  }
  const auto name = driver.version.empty() ? std::string("amdgpu") : "amdgpu " + driver.version;
  if (driver.ais_disabled) {
    return conclude(Status::fail, "AIS is switched off by amdgpu.ais_disabled", {driver.has_ais.source},
                    {"# Remove the setting where this finds it, rebuild the initramfs and reboot:",
                     "grep -r ais_disabled /etc/modprobe.d /proc/cmdline"});
  }
  if (driver.has_ais.answer == Answer::yes) return pass(name + " has AIS", {driver.has_ais.source});
  if (driver.has_ais.answer == Answer::no) {
    return conclude(Status::fail, formatted("the loaded {} has no AIS", name),
                    {driver.has_ais.source, driver.version.empty() ? "it is the kernel's own module, not amdgpu-dkms"
                                                                   : "it predates amdgpu-dkms 30.20.1"},
                    {"# From AMD's repository, install amdgpu-dkms 30.20.1 or later, and reboot to load it:",
                     "sudo apt install amdgpu-dkms  # or dnf, zypper"});
  }
  if (was_verified(facts)) return pass(name + " has AIS", {kSettledByRead});
  return conclude(Status::unknown, "cannot tell whether the loaded amdgpu has AIS", {driver.has_ais.source},
                  let_the_read_tell(facts));
}

}  // namespace ais
