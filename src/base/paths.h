#pragma once

#include <string>
#include <string_view>

// Path arithmetic that never touches the file system.
namespace ais {

std::string file_name(std::string_view path);
/// "/" for "/a", and "." for "a".
std::string folder_of(std::string_view path);
std::string path_in(std::string_view folder, std::string_view name);
/// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);
/// Without ".", ".." and doubled or trailing slashes.
std::string normalized(std::string_view path);

}  // namespace ais
