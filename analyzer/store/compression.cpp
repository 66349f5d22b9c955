#include "analyzer/store/compression.h"

#include <zstd.h>

#include <memory>

#include "support/error.h"

namespace flakecov {
namespace {

constexpr size_t largest_frame_contents = size_t{1} << 30;

}  // namespace

std::string compress(std::string_view contents) {
  if (contents.size() > largest_frame_contents) throw Error("cannot store a record of more than 1 GiB");
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(contents.size()), '\0');
  const size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), contents.data(), contents.size());
  if (ZSTD_isError(size)) throw Error(std::string("cannot compress a record: ") + ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::optional<std::string> decompress(std::string_view frame) {
  // The values that mean "unknown" and "not a frame" are past the limit too.
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > largest_frame_contents) return std::nullopt;
  std::string contents(size, '\0');
  if (ZSTD_decompress(contents.data(), contents.size(), frame.data(), frame.size()) != size) return std::nullopt;
  return contents;
}

}  // namespace flakecov
