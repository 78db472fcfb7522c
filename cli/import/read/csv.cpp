#include "import/read/csv.h"

#include <bit>

#include "base/bytes.h"
#include "base/format.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

// Eight bytes at a time, which the window's padding allows. The text ends in a line feed.
const char* end_of_bare(const char* at, char separator) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (;; at += sizeof kOnes) {
    const auto word = load<uint64_t>(at);
    const auto matches = [&](uint8_t c) {  // the lowest bit that is set marks the first
      const uint64_t differences = word ^ (kOnes * c);
      return (differences - kOnes) & ~differences & (kOnes << 7U);
    };
    const uint64_t ends = matches(separator) | matches('\n') | matches('\r');
    if (ends != 0) return at + (std::countr_zero(ends) / 8);
  }
}

}  // namespace

CsvSplitter::CsvSplitter(ByteStream& text, Dialect dialect) : window_(text), dialect_(dialect) {
  for (const uint8_t c : {dialect.quote, '\n', '\r'}) matters_in_quotes_[c] = true;
  matters_in_quotes_['\\'] = dialect.has_backslashes;
}

bool CsvSplitter::next(Record& record) {
  if (window_.text().empty() && !window_.extend()) return false;
  for (;; window_.extend()) {
    const std::string_view text = window_.text();
    is_last_ = window_.is_last() || text.size() > kLongestRow;
    if (!split(text, record)) continue;
    if (record.raw.size() > kLongestRow) {
      refuse(fmt("line {} is longer than {} MB", record.line, kLongestRow >> 20U));
    }
    if (!escaped_.empty()) unescape(record);
    if (!record.fault && !is_utf8(record.raw)) check_encoding(record);
    return true;
  }
}

bool CsvSplitter::split(std::string_view text, Record& record) {
  record.cells.clear();
  record.fault.reset();
  escaped_.clear();
  inner_breaks_ = 0;
  is_trimmed_ = false;
  end_ = text.end();
  const char* at = text.begin();
  for (;; ++at) {
    const char* first = at;
    while (*first == ' ' && dialect_.separator != ' ') ++first;
    const bool has_quote = *first == dialect_.quote && dialect_.quote != kNone;
    const Outcome outcome = has_quote ? read_quoted(first, record) : Outcome::Malformed;
    if (outcome == Outcome::NeedsMore) return false;
    if (outcome == Outcome::Done) {
      at = first;
    } else if (!has_quote || dialect_.separator == '\t') {  // most TSV has no quoting at all
      read_bare(at, record);
    } else {
      const char* start = std::exchange(at, std::find_if(at, end_, is_line_end));
      record.fault = {record.cells.size(), std::string(start, at),
                      "has a quote that is not closed at the end of a field",
                      "If quotes are plain characters in this file, pass --quote none."};
    }
    if (is_line_end(*at)) break;
  }
  if (end_ - at < 2 && !is_last_) return false;
  const std::string_view line_end = at == end_                       ? ""
                                    : *at == '\n'                    ? "\n"
                                    : at + 1 < end_ && at[1] == '\n' ? "\r\n"
                                                                     : "\r";
  if (line_end_.empty()) line_end_ = line_end;
  has_trimmed_ |= is_trimmed_;
  record.raw = {text.begin(), at};
  record.line = std::exchange(line_, line_ + 1 + inner_breaks_);
  window_.consume(record.raw.size() + line_end.size());
  return true;
}

inline void CsvSplitter::read_bare(const char*& at, Record& record) {
  const char* end = end_of_bare(at, dialect_.separator);
  const std::string_view whole(std::exchange(at, end), end);
  const std::string_view text = dialect_.keeps_spaces ? whole : trim(whole);
  is_trimmed_ |= text.size() != whole.size();
  // ="007" is how a file keeps Excel from making a number of a code.
  if (text.starts_with("=\"") && text.find('"', 2) == text.size() - 1 && dialect_.quote == '"') {
    record.cells.emplace_back(text.substr(2, text.size() - 3), Origin::Text);
  } else {
    record.cells.emplace_back(text, Origin::Bare);
  }
}

CsvSplitter::Outcome CsvSplitter::read_quoted(const char*& at, Record& record) {
  const char* start = at + 1;
  const char* end = start;
  int64_t breaks = 0;
  bool is_escaped = false;
  for (;; ++end) {
    while (!matters_in_quotes_[static_cast<uint8_t>(*end)]) ++end;
    if (end == end_) return is_last_ ? Outcome::Malformed : Outcome::NeedsMore;
    if (is_line_end(*end)) {
      breaks += *end == '\n' || end[1] != '\n' ? 1 : 0;
      is_escaped |= *end == '\r';
    } else if (end[1] == dialect_.quote || (*end == '\\' && end[1] == '\\')) {
      is_escaped = true;
      ++end;
    } else if (*end == dialect_.quote) {
      break;
    }
  }
  at = end + 1;
  while (*at == ' ' && dialect_.separator != ' ') ++at;
  if (*at != dialect_.separator && !is_line_end(*at)) return Outcome::Malformed;
  if (is_escaped) escaped_.push_back(record.cells.size());
  record.cells.emplace_back(std::string_view(start, end), Origin::Quoted);
  inner_breaks_ += breaks;
  return Outcome::Done;
}

// Converting a file's line ends converts those in quotes too, so they are turned back.
void CsvSplitter::unescape(Record& record) {
  unescaped_.clear();
  unescaped_.reserve(record.raw.size());
  for (const size_t field : escaped_) {
    const size_t start = unescaped_.size();
    for (std::string_view rest = record.cells[field].text; !rest.empty();) {
      if (rest.front() == '\r' && !line_end_.empty() && take(rest, line_end_)) {
        unescaped_ += '\n';
        continue;
      }
      const bool is_backslash = dialect_.has_backslashes && rest.size() > 1 && rest[0] == '\\' &&
                                (rest[1] == '\\' || rest[1] == dialect_.quote);
      if (is_backslash || rest.front() == dialect_.quote) rest.remove_prefix(1);
      unescaped_ += rest.front();
      rest.remove_prefix(1);
    }
    record.cells[field].text = std::string_view(unescaped_).substr(start);
  }
}

void CsvSplitter::check_encoding(Record& record) const {
  const auto cell = std::ranges::find_if_not(record.cells, is_utf8, &Cell::text);
  if (cell == record.cells.end()) return;
  record.fault = {cell - record.cells.begin(), std::string(cell->text), "is not valid UTF-8",
                  "If the file has another encoding, name it with --encoding."};
}

}  // namespace tarn::cli::importing
