#include "base/lists.h"
#include "base/quoting.h"
#include "base/units.h"
#include "checks/checks.h"
#include "checks/gpu_model.h"
#include "checks/read_plan.h"

namespace ais {
namespace {

std::string gpu_line(const Gpu& gpu, std::string_view remark) {
  return formatted("{} {}, {}: {}", gpu.pci, model_name(gpu), gfx_name(gpu), remark);
}

std::string tally(const std::vector<const Gpu*>& gpus) {
  std::map<std::string, int> counts;
  for (const auto* gpu : gpus) ++counts[gfx_name(*gpu)];
  return join(mapped(counts, [](const auto& entry) { return formatted("{} x {}", entry.second, entry.first); }));
}

Result judge_gpu(const Gpu& gpu, const Facts& facts) {
  if (!gpu.ais_sign.empty()) return pass("", {gpu_line(gpu, "AIS is up, by " + gpu.ais_sign)});
  if (was_verified(facts, gpu.pci)) return pass("", {gpu_line(gpu, "AIS is up, by a verified read")});
  if (is_virtual_function(gpu)) {
    return conclude(Status::fail, "AIS does not come up on an SR-IOV virtual function",
                    {gpu_line(gpu, formatted("virtual function 1002:{:04x}", gpu.device_id))},
                    {"# Use a bare-metal node with whole GPUs."});
  }
  if (is_integrated(gpu)) {
    return conclude(Status::fail, "AIS does not come up on an APU", {gpu_line(gpu, "integrated")},
                    {"# Use a discrete GPU. An APU shares memory with the CPU, so ordinary reads serve it."});
  }
  if (has_large_bar(gpu) == false) {
    return conclude(Status::fail, "AIS needs a large BAR: all GPU memory visible over PCIe",
                    {gpu_line(gpu, formatted("{} of {} is visible", bytes_text(gpu.visible_vram.value_or(0)),
                                             bytes_text(gpu.vram.value_or(0))))},
                    {"# In the firmware setup, enable Above 4G Decoding and Resizable BAR, and reboot."});
  }
  if (gpu.xgmi_to_cpu) {
    return conclude(Status::fail, "AIS does not come up on a GPU attached to the CPU by XGMI",
                    {gpu_line(gpu, "XGMI link to the CPU")}, {"# Use a node with PCIe GPUs."});
  }
  const bool guest = facts.host && facts.host->virtual_machine;
  return conclude(Status::unknown,
                  guest ? "no sign that AIS came up; current drivers refuse it in a virtual machine"
                        : "the driver gives no sign that AIS came up",
                  {gpu_line(gpu, "no capability bit 0x40 and no p2pmem, which older drivers never show")},
                  {"# A verified read settles it. The driver may also have logged it:", "sudo dmesg | grep AIS"});
}

}  // namespace

Result check_gpu_visible(const Context& context) {
  const auto& facts = context.facts;
  if (auto skip = context.blocked_by({"gpu.access"})) return *skip;
  if (!facts.gpus || !facts.host) return not_observed(facts);
  if (facts.gpus->topology_error != 0 || !facts.kernel) return skipped_for("gpu.access");
  const auto seen = visibility(facts);
  const auto steps = mapped(seen.steps, [](const FilterStep& step) {
    return formatted("{}={} leaves {} of {}", step.variable, step.value, step.after, step.before);
  });
  if (seen.nodes.empty()) {
    const auto* culprit = first(seen.steps, [](const FilterStep& step) { return step.after == 0; });
    if (culprit == nullptr) return skipped_for("gpu.access");
    Strings fix{"unset " + culprit->variable};
    if (culprit != seen.steps.data()) {
      fix.insert(fix.begin(), "# The second filter counts among the GPUs that the first one left.");
    }
    return conclude(Status::fail, formatted("{} hides every GPU", culprit->variable), steps, fix);
  }
  Findings findings;
  findings.note(steps);
  for (const auto& step : seen.steps) {
    if (step.ignored.empty()) continue;
    const auto valid = step.value.substr(0, step.value.size() - std::min(step.value.size(), step.ignored.size() + 1));
    findings.add(Status::warn,
                 formatted("{} is ignored from '{}' on, which matches no further GPU", step.variable, step.ignored), {},
                 {formatted("export {}={}", step.variable, shell_word(valid))});
  }
  const auto chosen = chosen_gpus(facts);
  for (const auto* gpu : chosen) {
    const auto parts = filtered(seen.nodes, [&](const GpuNode* node) { return node->gpu == gpu->pci; }).size();
    findings.note({gpu_line(*gpu, parts > 1 ? counted(parts, "partition") : "visible")});
  }
  const auto total = facts.gpus->physical.size();
  return findings.or_pass(chosen.size() == total
                              ? tally(chosen)
                              : formatted("{}, of {} on this node", tally(chosen), counted(total, "GPU")));
}

Result check_gpu_ais(const Context& context) {
  const auto& facts = context.facts;
  if (auto skip = context.blocked_by({"driver.ais", "kernel.p2pdma", "gpu.visible"})) return *skip;
  const auto gpus = judged_gpus(facts);
  if (gpus.empty()) return not_observed(facts);
  Findings findings;
  std::map<std::string, Result> by_reason;
  for (const auto* gpu : gpus) {
    const auto verdict = judge_gpu(*gpu, facts);
    if (verdict.status == Status::pass) {
      findings.note(verdict.evidence);
    } else if (const auto [entry, added] = by_reason.try_emplace(verdict.summary, verdict); !added) {
      append(entry->second.evidence, verdict.evidence);
    }
  }
  for (const auto& entry : by_reason) findings.add(entry.second);
  const auto left_out = filtered(chosen_gpus(facts), [&](const Gpu* gpu) { return !has(gpus, gpu); });
  for (const auto* gpu : left_out) findings.note({gpu_line(*gpu, "integrated, so left out")});
  return findings.or_pass(formatted("AIS is up on {}{}", counted(gpus.size(), "GPU"),
                                    left_out.empty() ? "" : "; the integrated one is left out"));
}

}  // namespace ais
