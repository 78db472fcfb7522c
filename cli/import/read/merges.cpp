#include "import/read/merges.h"

#include "import/read/reader.h"
#include "import/read/workbook.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

int64_t row_of(std::string_view reference) {
  const std::string_view digits(std::ranges::find_if(reference, is_digit), reference.end());
  return static_cast<int64_t>(parse_index(digits).value_or(0));
}

struct MergeList : XmlHandler {
  void start(std::string_view element, Attributes attributes) override {
    constexpr size_t kMostMerges = 10'000'000;
    if (element != "mergeCell") return;
    const std::string_view range = attributes["ref"];
    const std::string_view first = range.substr(0, range.find(':'));
    const Merge merge{row_of(first), row_of(range.substr(range.find(':') + 1)), column_of(first)};
    if (merge.last_row > merge.first_row) merges.push_back(merge);
    if (merges.size() > kMostMerges) refuse("it has too many merged cells", "Save it as CSV.");
  }

  std::vector<Merge> merges;
};

}  // namespace

size_t column_of(std::string_view reference) {
  size_t number = 0;
  for (const char c : reference.substr(0, 4)) {
    if (is_letter(c)) number = (number * 26) + (lower(c) - 'a' + 1);
  }
  return number;
}

std::vector<Merge> read_merges(const ZipFile& zip, const std::string& part) {
  MergeList list;
  if (zip.mentions(part, "mergeCell")) XmlPart(zip, part, list).parse_all();
  std::ranges::sort(list.merges, {}, &Merge::first_row);
  return std::move(list.merges);
}

}  // namespace tarn::cli::importing
