#include "loader/loader_log.h"

namespace ais {
namespace {

/// The text of a "   1234:\t..." line.
std::optional<std::string_view> debug_text(std::string_view line) {
  if (!contains(line, ":\t") || !parse_unsigned(trimmed(before(line, ":\t")))) return std::nullopt;
  return after(line, ":\t");
}

std::string without_namespace(std::string_view text) { return std::string(text.substr(0, text.rfind(" ["))); }

std::string path_rule(std::string_view line, bool past_cache) {
  auto label = after(line, "\t\t(");
  label = label.substr(0, label.rfind(')'));
  // A default folder keeps that label wherever else it is named.
  if (label == "system search path") return std::string(past_cache ? kRuleDefault : "LD_LIBRARY_PATH or RUNPATH");
  return replaced(std::string(label), " from file ", " of ");
}

void read_debug(std::string_view text, std::vector<Search>& searches, bool& past_cache) {
  if (text.starts_with("file=") && contains(text, " by ")) {
    auto name = without_namespace(before(text.substr(5), ";  "));
    searches.push_back({name, without_namespace(after(after(text, ";  "), " by ")), name, "its full path"});
    past_cache = false;
  } else if (searches.empty()) {
    return;
  } else if (text.starts_with(" search cache=")) {
    searches.back().rule = kRuleCache;
    past_cache = true;
  } else if (text.starts_with(" search path=")) {
    searches.back().rule = path_rule(text, past_cache);
  } else if (text.starts_with("  trying file=")) {
    searches.back().last_tried = after(text, "=");
  } else if (text.ends_with("generating link map")) {
    searches.back().mapped = true;
  }
}

std::string in_brackets(std::string_view line, std::string_view opening) {
  const auto rest = after(line, opening);
  return std::string(rest.substr(0, rest.rfind(')')));
}

void read_finding(std::string_view line, LoaderLog& log) {
  if (line.starts_with('\t') && line.ends_with(" => not found")) {
    log.not_found.emplace_back(before(line.substr(1), " => not found"));
  } else if (line.starts_with("undefined symbol: ")) {
    const auto symbol = before(after(line, ": "), "\t(");
    log.undefined.push_back({std::string(before(symbol, ", version ")), std::string(after(symbol, ", version ")),
                             in_brackets(line, "\t(")});
  } else if (line.starts_with("symbol ") && contains(line, " not defined in file ")) {
    const auto symbol = before(line.substr(7), " not defined in file ");
    log.undefined.push_back({std::string(before(before(symbol, " version "), ",")),
                             std::string(after(symbol, " version ")), in_brackets(line, "\t(")});
  } else if (contains(line, ": version `") && contains(line, "' not found (required by ")) {
    const auto files = before(line, ": version `");
    const auto last = files.rfind(": /");
    log.missing_versions.push_back(
        {std::string(before(after(line, ": version `"), "'")),
         std::string(last == std::string_view::npos ? after(files, ": ") : files.substr(last + 2)),
         in_brackets(line, "(required by ")});
  } else if (contains(line, "error while loading shared libraries: ")) {
    log.fatal = after(line, "error while loading shared libraries: ");
  } else if (!trimmed(line).empty()) {
    log.last_other_line = trimmed(line).substr(0, 300);
  }
}

}  // namespace

LoaderLog parse_loader_log(std::string_view text) {
  LoaderLog log;
  bool past_cache = false;
  for (const auto line : split(text, '\n')) {
    if (const auto debug = debug_text(line)) {
      read_debug(*debug, log.searches, past_cache);
    } else {
      read_finding(line, log);
    }
  }
  return log;
}

}  // namespace ais
