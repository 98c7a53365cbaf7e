#pragma once

#include <string>
#include <string_view>

namespace ais {

/// One line of valid UTF-8 that cannot drive a terminal: control characters become \xNN.
std::string printable(std::string_view text);

/// At most `limit` bytes of printable ASCII.
std::string ascii_line(std::string_view text, std::size_t limit);

/// One shell word, on one line, that stands for exactly these bytes.
std::string shell_word(std::string_view text);

}  // namespace ais
