#pragma once

#include "base/codec.h"
#include "facts/hardware.h"
#include "facts/host.h"
#include "facts/loading.h"
#include "facts/reads.h"
#include "facts/software.h"
#include "facts/storage.h"

namespace ais {

AIS_ENUM(ReadMode, safe, none, forced)

/// Which checks count, as ids or groups.
struct Policy {
  Strings only;
  Strings skip;
  Strings require;
  bool strict = false;
  AIS_RECORD(only, skip, require, strict)
};

/// What the user asked.
struct Request {
  Strings libs;
  std::string app;
  std::optional<int> pid;
  Strings paths;
  Strings gpus;
  Strings prefixes;
  bool probe_all = false;
  ReadMode read = ReadMode::safe;
  Policy policy;
  AIS_RECORD(libs, app, pid, paths, gpus, prefixes, probe_all, read, policy)
};

/// All that a run saw; a capture is its JSON. A new fact goes into a new Section, which older captures then lack.
struct Facts {
  Request request;
  Section<Host> host;
  Section<Kernel> kernel;
  Section<Gpus> gpus;
  Section<Storage> storage;
  Section<PciTree> pci;
  Section<Software> software;
  Section<Loading> loading;
  Section<std::vector<VolumeRead>> reads;
  AIS_RECORD(request, host, kernel, gpus, storage, pci, software, loading, reads)
};

}  // namespace ais
