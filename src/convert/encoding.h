// The server's encoding, and the engine's, which is always UTF-8.
#pragma once

#include "pg/server.h"

namespace tarn {

// Whether the bytes mean the same to both. Outside UTF-8 databases only ASCII does.
[[nodiscard]] bool is_engine_text(std::string_view text);

// Nothing if some character has no Unicode form.
[[nodiscard]] std::optional<std::string> to_utf8(std::string_view text);

// Of UTF-8 text.
[[nodiscard]] inline size_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](uint8_t byte) { return (byte & 0xC0U) != 0x80; });
}

}  // namespace tarn
