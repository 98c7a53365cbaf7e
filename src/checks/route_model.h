#pragma once

#include "facts/facts.h"

namespace ais {

/// From best to worst. `allowed` is direct or through the host bridge, as unreadable ACS settings decide.
AIS_ENUM(RouteKind, direct, allowed, host_bridge, unknown, refused)

struct Route {
  RouteKind kind = RouteKind::unknown;
  std::size_t hops = 0;
  bool shares_switch = false;
  Strings redirecting_ports;
  std::string reason;
};

/// The addresses from a device up to its root port; empty if it is not in the tree.
Strings ancestry(const PciTree& tree, const std::string& address);

/// What calc_map_type_and_dist() of Linux would say.
Route route_between(const Facts& facts, const std::string& gpu, const std::string& drive);
/// The worst route from a GPU to any drive of a volume.
Route route_to_volume(const Facts& facts, const std::string& gpu, const Volume& volume);

/// Of these GPUs, the one with the best and shortest route to a volume; null if none is known to have one.
const Gpu* nearest_gpu(const Facts& facts, const std::vector<const Gpu*>& gpus, const Volume& volume);

enum class Endpoint : std::uint8_t { gpu, drive };

struct WeakLink {
  std::string device;
  PciLink now;
  PciLink possible;
};

/// The links above an endpoint that run below what both of their ends can do, power saving aside.
std::vector<WeakLink> weak_links(const PciTree& tree, const std::string& address, Endpoint kind);
/// The payload rate, in bytes a second, that the narrowest links between these GPUs and a volume allow; 0 if unknown.
double link_ceiling(const PciTree& tree, const Strings& gpus, const Volume& volume);
/// "16 GT/s x4".
std::string link_text(const PciLink& link);

}  // namespace ais
