#pragma once

#include "facts/loading.h"

// Parses what glibc's loader prints under LD_DEBUG=libs,files and LD_TRACE_LOADED_OBJECTS.
namespace ais {

struct Search {
  std::string name;
  std::string needed_by;
  std::string last_tried;  ///< where the search ended
  std::string rule;        ///< what led there
  bool mapped = false;
};

struct UndefinedSymbol {
  std::string symbol;
  std::string version;
  std::string file;
};

struct MissingVersion {
  std::string version;
  std::string library;
  std::string file;
};

struct LoaderLog {
  std::vector<Search> searches;
  Strings not_found;
  std::vector<UndefinedSymbol> undefined;
  std::vector<MissingVersion> missing_versions;
  std::string fatal;
  std::string last_other_line;  ///< the last thing said by anyone but the loader
};

LoaderLog parse_loader_log(std::string_view text);

}  // namespace ais
