#include "history/compression.h"

#include <zstd.h>

#include <memory>

#include "support/error.h"
#include "support/limits.h"

namespace opgate::history {

std::string compress(std::string_view text, std::string_view dictionary) {
  constexpr int level = 9;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  const auto checked = [](std::size_t code) {
    if (ZSTD_isError(code) != 0) fail("cannot compress a result: {}", ZSTD_getErrorName(code));
    return code;
  };
  checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level));
  checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1));
  checked(ZSTD_CCtx_refPrefix(context.get(), dictionary.data(), dictionary.size()));
  std::string frame(ZSTD_compressBound(text.size()), '\0');
  frame.resize(checked(ZSTD_compress2(context.get(), frame.data(), frame.size(), text.data(), text.size())));
  return frame;
}

std::string decompress(std::string_view frame, std::string_view dictionary, std::string_view name) {
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > static_cast<unsigned long long>(limits::file_bytes)) {  // as are zstd's two error values
    fail("{} is damaged, or holds more than the limit of {} MiB.", name, limits::file_bytes >> 20);
  }
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  std::string text(size, '\0');
  const std::size_t code = ZSTD_decompress_usingDict(context.get(), text.data(), text.size(), frame.data(),
                                                     frame.size(), dictionary.data(), dictionary.size());
  if (ZSTD_isError(code) != 0) fail("{} is damaged or cut short ({}).", name, ZSTD_getErrorName(code));
  return text;
}

}  // namespace opgate::history
