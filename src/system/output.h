#pragma once

#include <string>
#include <string_view>

namespace ais {

/// Throws Refusal if stdout does not take it all.
void write_stdout(std::string_view content);

/// Throws Refusal if replace_file() would, so that a wrong name costs no run.
void require_writable(const std::string& path);

/// Writes a dotfile beside `path` and renames it, so a reader sees the old file or the new one, whole.
/// A symbolic link of that name is replaced, never followed. Throws Refusal.
void replace_file(const std::string& path, std::string_view content);

}  // namespace ais
