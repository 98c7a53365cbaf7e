#pragma once

#include <memory>
#include <span>

#include "system/descriptor.h"
#include "worker/messages.h"

namespace ais {

constexpr std::size_t kPage = 4096;

/// Host memory that suits O_DIRECT.
class AlignedBytes {
 public:
  AlignedBytes() : AlignedBytes(0) {}
  explicit AlignedBytes(std::size_t size);
  [[nodiscard]] std::span<char> span() const { return {bytes_.get(), size_}; }
  [[nodiscard]] char* data() const { return bytes_.get(); }

 private:
  std::unique_ptr<char, void (*)(void*)> bytes_;
  std::size_t size_;
};

/// A range of real data, open with O_RDONLY | O_DIRECT.
struct OpenSample {
  Sample facts;
  Descriptor file;
  std::uint64_t offset = 0;
  AlignedBytes head;  ///< what the first bytes of the range must read as
  std::size_t head_size = 0;
};

/// A nameless file of random data where one can be written; else an existing file. Only a folder is ever written to.
OpenSample open_sample(const SampleRequest& request);

}  // namespace ais
