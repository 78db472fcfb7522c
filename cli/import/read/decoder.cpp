#include "import/read/decoder.h"

#include <cerrno>

#include "base/bytes.h"
#include "base/format.h"
#include "import/read/reader.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

constexpr const char* kNameTheEncoding =
    "Name its encoding, as in --encoding windows-1251 or --encoding shift_jis.";

struct Mark {
  std::string_view bytes;
  const char* encoding;
};
constexpr std::array<Mark, 5> kByteOrderMarks{{{"\xEF\xBB\xBF", "UTF-8"},
                                               {{"\xFF\xFE\0\0", 4}, "UTF-32LE"},
                                               {{"\0\0\xFE\xFF", 4}, "UTF-32BE"},
                                               {"\xFF\xFE", "UTF-16LE"},
                                               {"\xFE\xFF", "UTF-16BE"}}};

// Separators, digits and Latin letters all have a zero byte there, and always on the same side.
std::string unmarked_utf16(std::string_view head) {
  head = head.substr(0, 4096);
  std::array<size_t, 2> zeros{};
  for (size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == '\0' ? 1 : 0;
  const auto [fewer, more] = std::minmax(zeros[0], zeros[1]);
  if (more * 8 <= head.size() || fewer * 8 > more) return "";
  return zeros[0] > zeros[1] ? "UTF-16BE" : "UTF-16LE";
}

// Western text has few letters beyond ASCII in a row, and they do not make up UTF-8.
std::string utf8_or_western(std::string_view text, bool is_last) {
  const auto is_high = [](char c) { return static_cast<signed char>(c) < 0; };
  size_t in_utf8 = 0;
  size_t in_short_runs = 0;
  size_t in_long_runs = 0;
  for (const char* at = text.begin(); (at = std::find_if(at, text.end(), is_high)) != text.end();) {
    const std::string_view run(at, std::find_if_not(at, text.end(), is_high));
    at = run.end();
    if (at == text.end() && !is_last && run.size() < text.size()) break;
    (is_utf8(run) ? in_utf8 : run.size() < 4 ? in_short_runs : in_long_runs) += run.size();
  }
  if (in_utf8 >= in_short_runs + in_long_runs) return "UTF-8";
  if (in_long_runs * 4 > in_short_runs) {
    refuse("the text is neither UTF-8, UTF-16 nor Windows-1252", kNameTheEncoding);
  }
  return "Windows-1252";
}

}  // namespace

Decoder::Decoder(Bytes source, const std::string& encoding)
    : source_(std::move(source)), input_(*source_) {
  // A mark outranks the flag, which may be meant for another file of the same folder.
  for (const Mark& mark : kByteOrderMarks) {
    if (!input_.text().starts_with(mark.bytes)) continue;
    input_.consume(offset_ = mark.bytes.size());
    choose(mark.encoding);
    return;
  }
  choose(encoding.empty() ? unmarked_utf16(input_.text()) : encoding);
}

void Decoder::choose(const std::string& encoding) {
  encoding_ = encoding;
  if (encoding.empty() || is_word(encoding, "utf-8") || is_word(encoding, "utf8")) return;
  // After a slash come requests to drop or replace characters.
  iconv_t opened = iconv_open("UTF-8", encoding.substr(0, encoding.find('/')).c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    refuse(fmt("there is no encoding {}", excerpt(encoding)), "`iconv --list` names them.");
  }
  converter_.reset(opened);
}

size_t Decoder::read(std::span<char> bytes) {
  size_t filled = 0;
  while (filled < bytes.size() && (!ready_.empty() || decode_block())) {
    const size_t count = ready_.copy(bytes.data() + filled, bytes.size() - filled);
    ready_.remove_prefix(count);
    filled += count;
  }
  return filled;
}

bool Decoder::decode_block() {
  if (input_.text().empty() && !input_.extend()) return false;
  if (encoding_.empty() && !is_ascii(input_.text())) {
    input_.extend();  // so that a first accent at the end of the block is not judged alone
    choose(utf8_or_western(input_.text(), input_.is_last()));
  }
  if (converter_) {
    convert();
  } else {
    ready_ = input_.text();
    input_.consume(ready_.size());
    offset_ += ready_.size();
  }
  return true;
}

void Decoder::convert() {
  const std::string_view text = input_.text();
  converted_.resize((4 * text.size()) + 16);
  char* from = const_cast<char*>(text.begin());
  char* to = converted_.data();
  size_t unread = text.size();
  size_t room = converted_.size();
  const int error = iconv(converter_.get(), &from, &unread, &to, &room) == size_t(-1) ? errno : 0;
  input_.consume(text.size() - unread);
  offset_ += text.size() - unread;
  ready_ = {converted_.data(), to};
  if (error == EILSEQ || (error == EINVAL && !input_.extend())) {
    refuse(fmt("the text is not valid {} at byte {}", encoding_, offset_ + 1), kNameTheEncoding);
  }
}

}  // namespace tarn::cli::importing
