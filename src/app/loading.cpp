#include "app/loading.h"

#include <set>
#include <unordered_set>

#include "app/leads.h"
#include "base/lists.h"
#include "base/paths.h"
#include "facts/rocm_names.h"
#include "system/progress.h"

namespace ais {
namespace {

constexpr std::size_t kMostSymbolsPerFile = 50;

bool is_python_api(std::string_view symbol) {
  if (symbol.starts_with('_')) symbol.remove_prefix(1);
  return symbol.size() > 2 && symbol.starts_with("Py") &&
         (symbol[2] == '_' || std::isupper(static_cast<unsigned char>(symbol[2])) != 0);
}

bool is_same_fault(const Fault& one, const Fault& other) {
  return one.kind == other.kind && one.name == other.name && one.file == other.file;
}

bool was_traced(const Trace& trace) {
  return !any(trace.faults, [](const Fault& fault) {
    return fault.kind == FaultKind::untraceable || fault.kind == FaultKind::bad_file;
  });
}

/// Sets aside the faults of a library that vanish once the other inputs are in the process.
class Siblings {
 public:
  Siblings(const std::vector<Trace>& traces, const Inputs& inputs, bool preloaded) : traces_(traces), inputs_(inputs) {
    for (const auto& trace : traces) {
      if (preloaded) supplies_[inspect_elf(trace.path).soname].push_back({trace.path, &trace});
      for (const auto& library : trace.libraries) {
        if (library.path.empty()) continue;
        supplies_[library.name].push_back({library.path, &trace});
        if (was_traced(trace)) loaders_[library.path].push_back(&trace);
      }
    }
  }

  std::vector<Fault> real_faults(const Trace& trace, Tracer& tracer, Strings& notes) {
    if (trace.kind != ElfKind::library || trace.faults.empty()) return trace.faults;
    auto faults =
        filtered(trace.faults, [&](const Fault& fault) { return !is_fine_under_a_loader(fault, trace, notes); });
    faults = after_preloading(faults, trace, tracer, notes);
    return filtered(faults, [&](const Fault& fault) {
      return fault.kind != FaultKind::undefined_symbol ||
             !(is_python_api(fault.name) || (fault.version.empty() && a_program_exports(fault.name)));
    });
  }

 private:
  struct Supply {
    std::string library;
    const Trace* loader;
  };

  /// How another input that can share a process with `trace` loads the library that this fault misses; or null.
  const Supply* supply_for(const Fault& fault, const Trace& trace) {
    if (fault.kind != FaultKind::missing_library) return nullptr;
    return first(supplies_[fault.name], [&](const Supply& supply) {
      return supply.loader != &trace && !inputs_.are_rivals(supply.loader->path, trace.path);
    });
  }

  bool is_fine_under_a_loader(const Fault& fault, const Trace& trace, Strings& notes) {
    if (fault.kind == FaultKind::untraceable || fault.kind == FaultKind::bad_file) return false;
    const auto* fine = first(loaders_[trace.path], [&](const Trace* loader) {
      return !any(loader->faults,
                  [&](const Fault& theirs) { return is_same_fault(fault, theirs) || has(theirs.symbols, fault.name); });
    });
    if (fine != nullptr) add_once(notes, formatted("{} loads only through {}", trace.path, (*fine)->path));
    return fine != nullptr;
  }

  /// Asks again with the libraries that other inputs load first, so that their symbols are checked too.
  std::vector<Fault> after_preloading(std::vector<Fault> faults, const Trace& trace, Tracer& tracer, Strings& notes) {
    Strings supplied;
    Strings folders;
    auto unsupplied = filtered(faults, [](const Fault& fault) { return fault.kind == FaultKind::missing_library; });
    while (const auto* fault = first(faults, [&](const Fault& one) {
             return supply_for(one, trace) != nullptr && !has(supplied, one.name);
           })) {
      const auto supply = *supply_for(*fault, trace);
      add_once(notes, formatted("{} needs {}, which {} loads first", fault->file, fault->name, supply.loader->path));
      supplied.push_back(fault->name);
      add_once(folders, folder_of(supply.library));
      const auto usual = variable(tracer.environment(), "LD_LIBRARY_PATH");
      faults = tracer.trace(trace.path, {{"LD_LIBRARY_PATH", (usual.empty() ? "" : usual + ":") + join(folders, ":")}})
                   .faults;
    }
    // Those folders may also hold a library that nothing loads.
    append(faults, unsupplied);
    return filtered(faults, [&](const Fault& fault) { return supply_for(fault, trace) == nullptr; });
  }

  bool a_program_exports(const std::string& symbol) {
    if (!program_exports_) {
      auto& exports = program_exports_.emplace();
      for (const auto& trace : traces_) {
        if (trace.kind != ElfKind::program) continue;
        for_each_dynamic_symbol(trace.path, [&](std::string_view name, SymbolRole role) {
          if (role == SymbolRole::exported) exports.emplace(name);
        });
      }
    }
    return program_exports_->contains(symbol);
  }

  const std::vector<Trace>& traces_;
  const Inputs& inputs_;
  std::map<std::string, std::vector<Supply>> supplies_;
  std::map<std::string, std::vector<const Trace*>> loaders_;
  std::optional<std::unordered_set<std::string>> program_exports_;
};

/// Each fault once, with the longest chain that leads to it. A file's symbols beyond a screenful fold into one fault.
std::vector<Fault> distinct(const std::vector<Fault>& faults) {
  std::vector<Fault> kept;
  std::map<std::tuple<FaultKind, std::string, std::string>, std::size_t> index_of;
  std::map<std::string, std::vector<std::size_t>> symbols_of;
  for (const auto& fault : faults) {
    const auto [entry, added] = index_of.try_emplace({fault.kind, fault.name, fault.file}, kept.size());
    auto& symbols = symbols_of[fault.file];
    if (!added) {
      if (fault.chain.size() > kept[entry->second].chain.size()) kept[entry->second].chain = fault.chain;
    } else if (fault.kind == FaultKind::undefined_symbol && symbols.size() == kMostSymbolsPerFile) {
      entry->second = symbols.back();
      kept[symbols.back()].symbols.push_back(fault.name);
    } else {
      if (fault.kind == FaultKind::undefined_symbol) symbols.push_back(kept.size());
      kept.push_back(fault);
    }
  }
  return kept;
}

void name_by_wheels(Loading& loading, const Inputs& inputs) {
  const auto show = [&](auto&... texts) { ((texts = inputs.as_shown(std::move(texts))), ...); };
  for (auto& note : loading.notes) show(note);
  for (auto& file : loading.files) {
    show(file.path);
    for (auto& library : file.libraries) show(library.path, library.rule, library.needed_by);
  }
  for (auto& fault : loading.faults) {
    show(fault.name, fault.file, fault.winner.path, fault.winner.rule, fault.winner.needed_by);
    for (auto& link : fault.chain) show(link);
    for (auto& folder : fault.dead_runpaths) show(folder);
    for (auto& lead : fault.leads) show(lead.path);
  }
}

}  // namespace

TracedInputs trace_inputs(const Inputs& inputs, Tracer& tracer, const LoadingOptions& options) {
  TracedInputs result;
  auto& loading = result.loading;
  {
    const auto start = Clock::now();
    const auto activity = "the loader, on " + counted(inputs.files().size(), "file");
    Progress progress(activity);
    for (const auto& file : inputs.files()) {
      progress.update(Clock::now() - start);
      result.traces.push_back(tracer.trace(file));
    }
  }
  loading.files_checked = result.traces.size();
  Siblings siblings(result.traces, inputs, options.inputs_are_preloaded);
  for (const auto& trace : result.traces) {
    append(loading.faults, siblings.real_faults(trace, tracer, loading.notes));
    if (trace.kind == ElfKind::static_program) loading.notes.push_back(trace.path + " is linked statically");
    auto libraries = filtered(trace.libraries, [&](const LoadedLibrary& library) {
      return options.keep_all_libraries || rocm_part(library.name) != RocmPart::none;
    });
    if (!libraries.empty()) loading.files.push_back({trace.path, std::move(libraries)});
  }
  loading.faults = with_leads(distinct(loading.faults), result.traces, {options.prefixes, inputs.files()}, tracer);
  append(loading.faults, inputs.faults());
  name_by_wheels(loading, inputs);
  return result;
}

}  // namespace ais
