#include "app/wheel.h"

#include <elf.h>
#include <fcntl.h>
#include <minizip/unzip.h>

#include <array>
#include <filesystem>
#include <memory>

#include "base/error.h"
#include "base/lists.h"
#include "base/paths.h"
#include "facts/rocm_names.h"
#include "system/descriptor.h"
#include "system/files.h"
#include "system/progress.h"

namespace ais {
namespace {

struct Member {
  std::string name;
  std::uint64_t size = 0;
};

class Archive {
 public:
  explicit Archive(const std::string& path) : path_(path), zip_(unzOpen64(path.c_str()), unzClose) {
    if (const auto readable = read_start(path); !readable) refuse(errno_text(readable.error));
    if (!zip_) refuse("not a zip archive, or one that was cut short");
  }

  [[noreturn]] void refuse(std::string_view reason) const { throw Refusal(formatted("{}: {}", path_, reason)); }

  template <class Visit>
  void for_each_member(Visit visit) const {
    int state = unzGoToFirstFile(zip_.get());
    for (; state == UNZ_OK; state = unzGoToNextFile(zip_.get())) {
      unz_file_info64 info{};
      std::array<char, 4096> name{};
      state = unzGetCurrentFileInfo64(zip_.get(), &info, name.data(), name.size() - 1, nullptr, 0, nullptr, 0);
      if (state != UNZ_OK) break;
      visit(Member{name.data(), info.uncompressed_size});
    }
    if (state != UNZ_END_OF_LIST_OF_FILE) refuse("its list of files is damaged");
  }

  /// Unpacks the current member if it is native code. It never writes more than the size that the archive declares.
  void unpack(const Member& member, const std::string& target) const {
    if (unzOpenCurrentFile(zip_.get()) != UNZ_OK)
      refuse(member.name + " is damaged, encrypted or packed by an unknown method");
    std::array<char, 64 * kKiB> buffer;
    const auto next = [&](std::size_t most) {
      const int count = unzReadCurrentFile(zip_.get(), buffer.data(), static_cast<unsigned>(most));
      if (count < 0) refuse(member.name + " is damaged");
      return std::string_view(buffer.data(), static_cast<std::size_t>(count));
    };
    auto chunk = next(SELFMAG);
    if (chunk == ELFMAG || is_library_name(file_name(member.name))) {
      const auto file = create(member, target);
      for (; !chunk.empty(); chunk = next(buffer.size())) {
        if (const int error = write_all(file.get(), chunk))
          refuse(formatted("cannot unpack it: {}; set TMPDIR to a larger folder", errno_text(error)));
      }
    }
    if (unzCloseCurrentFile(zip_.get()) != UNZ_OK) refuse(member.name + " is damaged: its checksum is wrong");
  }

 private:
  [[nodiscard]] Descriptor create(const Member& member, const std::string& target) const {
    std::error_code ignored;  // the open below reports it
    std::filesystem::create_directories(folder_of(target), ignored);
    auto file = Descriptor::open(target, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600);
    if (!file) refuse(formatted("cannot unpack {}: {}", member.name, errno_text(file.error())));
    if (free_bytes(target) < member.size)
      refuse(
          formatted("no room to unpack {} ({}); set TMPDIR to a larger folder", member.name, bytes_text(member.size)));
    return file;
  }

  std::string path_;
  std::unique_ptr<void, int (*)(unzFile)> zip_;
};

/// pip merges NAME.data/platlib and purelib into the top folder.
std::string installed_name(const std::string& name) {
  if (!before(name, "/").ends_with(".data")) return name;
  const auto rest = after(name, "/");
  return rest.starts_with("platlib/") || rest.starts_with("purelib/") ? std::string(after(rest, "/")) : name;
}

}  // namespace

void link_as_installed(const std::vector<UnpackedWheel>& wheels) {
  const auto contents = mapped(wheels, [](const UnpackedWheel& wheel) { return list_folder(wheel.folder).value; });
  for (std::size_t to = 0; to < wheels.size(); ++to) {
    for (std::size_t from = 0; from < wheels.size(); ++from) {
      if (any(contents[from], [&](const std::string& name) { return has(contents[to], name); })) continue;
      for (const auto& name : contents[from]) {
        std::error_code taken;  // by an earlier wheel, which then stands
        std::filesystem::create_symlink(path_in(wheels[from].folder, name), path_in(wheels[to].folder, name), taken);
      }
    }
  }
}

void unpack_native_code(const std::string& wheel, const std::string& folder) {
  const Archive archive(wheel);
  std::uint64_t bytes = 0;
  std::uint64_t members = 0;
  archive.for_each_member([&](const Member& member) {
    if (member.name.starts_with('/') || has(split(member.name, '/'), ".."))
      archive.refuse(member.name + " would land outside the package");
    if (member.size > kMaxWheelBytes - bytes)
      archive.refuse(formatted("it unpacks to more than the limit of {}", bytes_text(kMaxWheelBytes)));
    if (++members > kMaxWheelMembers)
      archive.refuse(formatted("it has more than the limit of {} files", kMaxWheelMembers));
    bytes += member.size;
  });
  const auto start = Clock::now();
  Progress progress(wheel);
  archive.for_each_member([&](const Member& member) {
    progress.update(Clock::now() - start);
    if (!member.name.ends_with('/')) archive.unpack(member, path_in(folder, installed_name(member.name)));
  });
}

}  // namespace ais
