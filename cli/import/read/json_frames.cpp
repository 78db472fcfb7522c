#include "import/read/json_frames.h"

#include "base/format.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

constexpr size_t kNoEnd = std::string_view::npos;

size_t end_of_line(std::string_view text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  return end == text.end() ? kNoEnd : end - text.begin();
}

size_t end_of_value(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (in_string) {
      if (c == '\\') ++i;
      in_string = c != '"';
    } else if (c == '"') {
      in_string = true;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (depth == 0 && i > 0 && std::string_view(",]}\r\n").contains(c)) {
      return i;
    } else if (c == '}' || c == ']') {
      if (depth <= 1) return i + 1;
      --depth;
    }
  }
  return kNoEnd;
}

}  // namespace

JsonFrames::JsonFrames(ByteStream& text) : window_(text) {
  if (!skip_to_value()) return;
  const std::string_view first = trim(window_.text().substr(0, end_of_line(window_.text())));
  if (first.starts_with('[')) {
    layout_ = Layout::Array;
    is_array_open_ = true;
    advance(1);
  } else if (end_of_line(window_.text()) != kNoEnd &&
             first.find_last_of("{[,") == first.size() - 1) {
    layout_ = Layout::Sequence;
  }
}

bool JsonFrames::next(Record& record) {
  const bool has_value = skip_to_value();
  if (!has_value && is_array_open_)
    refuse("the JSON array is not closed", "The file was cut short.");
  if (!has_value) return false;
  if (layout_ == Layout::Array && !is_array_open_) {
    refuse(fmt("line {} goes on after the end of the JSON array", line_),
           "Each row must be an object, such as {\"id\": 1}.");
  }
  const auto find_end = layout_ == Layout::Lines ? end_of_line : end_of_value;
  size_t end = 0;
  while ((end = find_end(window_.text())) == kNoEnd) {
    if (window_.text().size() > kLongestRow) {
      refuse(fmt("the value on line {} is longer than {} MB", line_, kLongestRow >> 20U));
    }
    if (window_.extend()) continue;
    // All rows after a missing bracket are in this one, and must not be set aside as one.
    if (layout_ != Layout::Lines) refuse(fmt("the value on line {} is not closed", line_));
    break;
  }
  record.line = line_;
  record.raw = window_.text().substr(0, end);
  if (layout_ == Layout::Lines) {
    window_.consume(record.raw.size());
    last_ = 0;
  } else {
    advance(record.raw.size());
  }
  return true;
}

bool JsonFrames::skip_to_value() {
  while (!window_.text().empty() || window_.extend()) {
    const char c = window_.text().front();
    if (c == ']' && is_array_open_) {
      is_array_open_ = false;
    } else if (!std::string_view(" \t\r\n").contains(c) && (c != ',' || layout_ == Layout::Lines)) {
      return true;
    }
    advance(1);
  }
  return false;
}

void JsonFrames::advance(size_t count) {
  for (const char c : window_.text().substr(0, count)) {
    line_ += c == '\r' || (c == '\n' && last_ != '\r') ? 1 : 0;
    last_ = c;
  }
  window_.consume(count);
}

}  // namespace tarn::cli::importing
