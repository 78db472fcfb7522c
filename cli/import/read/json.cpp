// JSON objects as rows. Numbers keep their text, so no digit is lost to a double.
#include <simdjson.h>

#include <deque>
#include <map>

#include "base/format.h"
#include "import/read/decoder.h"
#include "import/read/formats.h"
#include "import/read/json_frames.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

namespace json = simdjson::ondemand;

static_assert(Window::kPadding >= simdjson::SIMDJSON_PADDING);

struct BadJson {
  std::string objection;
};

bool is_json_number(std::string_view text) {
  const auto take_digits = [&] {
    const size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
    text.remove_prefix(count);
    return count;
  };
  take(text, "-");
  if (!take(text, "0") && take_digits() == 0) return false;
  if (take(text, ".") && take_digits() == 0) return false;
  if (!take(text, "e") && !take(text, "E")) return text.empty();
  if (!take(text, "-")) take(text, "+");
  return take_digits() > 0 && text.empty();
}

// The parser checks only what it is asked to convert, and it is not asked for numbers.
Cell scalar_of(json::value value) {
  std::string_view token = value.raw_json_token();
  if (token.starts_with('"')) return {value.get_string(), Origin::JsonString};
  token = token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
  if (token == "null") return {};
  if (token == "true" || token == "false") return {token, Origin::Bare};
  // Python writes these three, though JSON has no such words.
  if (is_json_number(token) || token == "NaN" || token == "Infinity" || token == "-Infinity") {
    return {token, Origin::Number};
  }
  throw BadJson{fmt("is not valid JSON at {}", excerpt(token))};
}

bool is_nested(json::value& value) {
  const std::string_view token = value.raw_json_token();
  return token.starts_with('{') || token.starts_with('[');
}

void print_string(std::string_view text, std::string& out) {
  if (text.contains('\0')) throw BadJson{"has \\u0000, which PostgreSQL cannot hold"};
  append_json_string(out, text);
}

void print_value(json::value value, int depth, std::string& out) {
  constexpr int kDeepest = 500;
  if (depth > kDeepest) throw BadJson{fmt("nests over {} deep", kDeepest)};
  if (!is_nested(value)) {
    const Cell cell = scalar_of(value);
    const bool is_word = cell.origin == Origin::Number && is_letter(cell.text.back());
    if (cell.origin == Origin::JsonString || is_word) return print_string(cell.text, out);
    out += cell.origin == Origin::Absent ? "null" : cell.text;
    return;
  }
  const bool is_object = value.raw_json_token().starts_with('{');
  out += is_object ? '{' : '[';
  if (is_object) {
    for (json::field member : value.get_object()) {
      print_string(member.unescaped_key(), out);
      out += ':';
      print_value(member.value(), depth + 1, out);
      out += ',';
    }
  } else {
    for (json::value element : value.get_array()) {
      print_value(element, depth + 1, out);
      out += ',';
    }
  }
  if (out.ends_with(',')) out.pop_back();
  out += is_object ? '}' : ']';
}

class JsonReader : public Reader {
 public:
  JsonReader(Bytes bytes, const ReadOptions& options)
      : text_(std::move(bytes), options.encoding), frames_(text_) {}

  bool next(Record& record) override {
    if (!frames_.next(record)) return false;
    ++objects_;
    record.fault.reset();
    const size_t known = fields_.size();
    try {
      read_object(record);
    } catch (const BadJson& bad) {
      record.fault = {.objection = bad.objection};
    } catch (const simdjson::simdjson_error& error) {
      record.fault = {.objection = error.error() == simdjson::UTF8_ERROR ? "is not valid UTF-8"
                                                                         : "is not valid JSON"};
    }
    if (record.fault) {
      record.fault->value = record.raw;
      record.cells.clear();
      for (; fields_.size() > known; fields_.pop_back()) positions_.erase(fields_.back().label);
    }
    return true;
  }

  [[nodiscard]] double progress() const override { return text_.progress(); }

  [[nodiscard]] std::vector<std::string> findings() const override {
    if (objects_ == 0) return {"empty"};
    std::vector<std::string> found{
        frames_.layout() == JsonFrames::Layout::Lines ? "JSON Lines" : "JSON", text_.encoding()};
    if (objects_ == 1 && !nested_.empty()) {
      found.emplace_back("one object, so one row (jq -c '.KEY[]' gives the rows of a list in it)");
    }
    return found;
  }

 private:
  void read_object(Record& record) {
    const std::string_view raw = record.raw;
    if (!raw.starts_with('{')) throw BadJson{"is not a JSON object"};
    record.cells.assign(fields_.size(), {});
    is_set_.assign(fields_.size(), false);
    nested_.clear();
    json::document document =
        parser_.iterate(raw.begin(), raw.size(), raw.size() + Window::kPadding);
    size_t position = 0;
    for (json::field member : document.get_object()) {
      position = position_of(member.unescaped_key(), position);
      record.cells.resize(fields_.size());
      is_set_.resize(fields_.size());
      if (is_set_[position]) {
        throw BadJson{fmt("has the key {} twice", excerpt(fields_[position].label))};
      }
      is_set_[position] = true;
      record.cells[position++] = cell_of(member.value());
    }
    if (!document.at_end()) throw BadJson{"is more than one JSON value"};
  }

  Cell cell_of(json::value value) {
    if (!is_nested(value)) return scalar_of(value);
    print_value(value, 1, nested_.emplace_back());
    return {nested_.back(), Origin::Json};
  }

  size_t position_of(std::string_view key, size_t likely) {
    if (likely < fields_.size() && fields_[likely].label == key) return likely;
    if (const auto found = positions_.find(key); found != positions_.end()) return found->second;
    if (fields_.size() == kMostColumns) {
      refuse(fmt("its objects have over {} different keys", kMostColumns),
             "Put keys that are data inside an object, which becomes one jsonb column.");
    }
    fields_.push_back({std::string(key)});
    return positions_[fields_.back().label] = fields_.size() - 1;
  }

  Decoder text_;
  JsonFrames frames_;
  json::parser parser_;
  std::map<std::string, size_t, std::less<>> positions_;
  int64_t objects_ = 0;
  std::vector<bool> is_set_;
  std::deque<std::string> nested_;
};

}  // namespace

std::unique_ptr<Reader> read_json(Bytes bytes, const ReadOptions& options) {
  return std::make_unique<JsonReader>(std::move(bytes), options);
}

}  // namespace tarn::cli::importing
