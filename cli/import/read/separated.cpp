// CSV, TSV and their kin: an encoding, a dialect and a grid.
#include "base/format.h"
#include "import/read/decoder.h"
#include "import/read/dialect.h"
#include "import/read/formats.h"
#include "import/read/grid.h"

namespace tarn::cli::importing {
namespace {

class SeparatedRows : public RowSource {
 public:
  SeparatedRows(Bytes bytes, const std::string& encoding, Dialect dialect)
      : text_(std::move(bytes), encoding), dialect_(dialect), splitter_(text_, dialect) {}

  bool next(Record& record) override {
    constexpr std::string_view kEndOfDosFile = "\x1A";
    while (splitter_.next(record)) {
      if (record.line == 1 ? !is_separator_line(record.raw) : record.raw != kEndOfDosFile)
        return true;
    }
    return false;
  }

  [[nodiscard]] double progress() const override { return text_.progress(); }

  [[nodiscard]] std::vector<std::string> findings() const override {
    std::vector<std::string> found{"CSV", text_.encoding(),
                                   fmt("separated by \"{}\"", dialect_.separator)};
    if (dialect_.separator == '\t') found = {"TSV", text_.encoding()};
    if (dialect_.separator == kNone) found.back() = "one column";
    if (dialect_.has_backslashes) found.emplace_back("backslash escapes");
    if (splitter_.has_trimmed()) found.emplace_back("left out spaces around values");
    return found;
  }

  [[nodiscard]] bool may_have_decimal_commas() const override {
    return dialect_.separator != ',' && dialect_.separator != kNone;
  }

 private:
  Decoder text_;
  Dialect dialect_;
  CsvSplitter splitter_;
};

}  // namespace

std::unique_ptr<Reader> read_separated(const OpenBytes& open, const ReadOptions& options) {
  constexpr size_t kHeadBytes = size_t{256} << 10U;
  const Dialect dialect =
      detect_dialect(Decoder(open(), options.encoding).read_up_to(kHeadBytes), options);
  return read_grid(
      [&] { return std::make_unique<SeparatedRows>(open(), options.encoding, dialect); },
      Widths::Equal, options);
}

}  // namespace tarn::cli::importing
