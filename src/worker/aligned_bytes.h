#pragma once

#include <cstdlib>
#include <memory>
#include <span>

namespace ais {

constexpr std::size_t kPage = 4096;

/// Host memory that suits O_DIRECT.
class AlignedBytes {
 public:
  AlignedBytes() : AlignedBytes(0) {}
  explicit AlignedBytes(std::size_t size)
      : bytes_(static_cast<char*>(std::aligned_alloc(kPage, (size / kPage + 1) * kPage)), std::free), size_(size) {
    if (!bytes_) throw std::bad_alloc();
  }
  [[nodiscard]] std::span<char> span() const { return {bytes_.get(), size_}; }
  [[nodiscard]] char* data() const { return bytes_.get(); }

 private:
  std::unique_ptr<char, void (*)(void*)> bytes_;
  std::size_t size_;
};

}  // namespace ais
