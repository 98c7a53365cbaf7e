#include "app/inputs.h"

#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "base/paths.h"
#include "facts/rocm_names.h"
#include "loader/elf.h"
#include "rocm/places.h"
#include "system/abandonable.h"
#include "system/files.h"

namespace ais {
namespace {

constexpr int kMaxDepth = 64;

/// In a folder, a file counts if it is native code or is named as if it were.
bool is_meant_to_load(const std::string& path) {
  switch (inspect_elf(path).kind) {
    case ElfKind::linker_script:
    case ElfKind::no_image:
    case ElfKind::script:
      return false;
    case ElfKind::not_elf:
    case ElfKind::unreadable:
      return is_library_name(file_name(path));
    default:
      return true;
  }
}

}  // namespace

void require_present(const std::string& path, Seconds timeout) {
  const auto error = abandonably(timeout, path, [&] { return canonical(path).error; });
  if (error != 0)
    throw Refusal(formatted("{}: {}", path, error ? errno_text(*error) : "its file system does not answer"));
}

Inputs::Inputs(const Strings& arguments, const Environment& environment, Seconds timeout) {
  std::set<std::string> checked_folders;
  for (const auto& argument : arguments) {
    if (checked_folders.insert(folder_of(argument)).second || !exists(argument)) require_present(argument, timeout);
    const auto path = canonical_or_same(argument);
    if (is_a(FileType::folder, path)) {
      if (const auto listing = list_folder(path, {}, 1); !listing)
        throw Refusal(formatted("{}: {}", argument, errno_text(listing.error)));
      add_folder(path, 0);
    } else if (const auto elf = inspect_elf(path); elf.kind == ElfKind::unreadable) {
      throw Refusal(formatted("{} {}", argument, elf.problem));
    } else if (lowered(argument).ends_with(".whl")) {
      if (!scratch_) scratch_ = std::make_unique<ScratchFolder>(environment);
      wheels_.push_back({path, formatted("{}/{}/site-packages", scratch_->path(), wheels_.size())});
      unpack_native_code(argument, wheels_.back().folder);
    } else {
      files_.push_back(path);
    }
  }
  if (scratch_) add_folder(scratch_->path(), 0);
  link_as_installed(wheels_);
  std::set<std::string> seen;
  std::erase_if(files_, [&](const std::string& file) { return !seen.insert(file).second; });
}

void Inputs::add_folder(const std::string& folder, int depth) {
  const auto names = list_folder(folder);
  if (!names || depth > kMaxDepth) {
    unreadable_folders_.push_back(folder);
    return;
  }
  for (const auto& name : names.value) {
    const auto path = path_in(folder, name);
    const auto type = file_info(path, Links::keep)->type;
    if (type == FileType::folder && !is_unmounted_automount(path)) add_folder(path, depth + 1);
    if (type != FileType::folder && is_a(FileType::regular, path) && is_meant_to_load(path))
      files_.push_back(canonical_or_same(path));
  }
}

std::string Inputs::as_shown(std::string text) const {
  for (const auto& wheel : wheels_) text = replaced(std::move(text), wheel.folder, wheel.path);
  return text;
}

std::string python_environment_of(const std::string& path) {
  auto folder = normalized(absolute(path));
  const bool is_python = file_name(folder).starts_with("python") && file_name(folder_of(folder)) == "bin";
  if (is_python) folder = folder_of(folder_of(folder));
  if (exists(folder + "/pyvenv.cfg") || exists(folder + "/conda-meta")) return folder;
  return folder != "/usr" && folder != "/" && !glob_in(folder, "lib*/python*/site-packages").empty() ? folder : "";
}

Strings bundled_rocm(const std::string& python_environment) {
  Strings consumers;
  Strings libraries;
  for (const auto& folder : library_folders({PlaceKind::python_environment, python_environment})) {
    for (const auto& name : list_folder(folder, is_library_name).value) {
      const auto path = path_in(folder, name);
      if (!is_a(FileType::regular, path)) continue;
      if (name == "libtorch_hip.so") add_once(consumers, canonical_or_same(path));
      if (rocm_part(name) == RocmPart::hip || rocm_part(name) == RocmPart::hipfile)
        add_once(libraries, canonical_or_same(path));
    }
  }
  append(consumers, libraries);  // the one that is linked to a runtime decides before the runtimes do
  return consumers;
}

}  // namespace ais
