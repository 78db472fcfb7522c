// What the sheets of an xlsx file share: their names, their strings and their formats.
//
// conda-forge has one xlsx library, FreeXL. It holds every cell in memory, and reads inline strings
// and the text of formulas as the number 0.
#pragma once

#include <vector>

#include "import/read/cell_format.h"
#include "import/read/xml_part.h"

namespace tarn::cli::importing {

struct Workbook {
  struct Sheet {
    std::string name;
    std::string part;
    bool is_hidden = false;
  };

  explicit Workbook(const std::string& path);

  [[nodiscard]] std::string_view shared_string(size_t index) const;

  ZipFile zip;
  std::vector<Sheet> sheets;
  Epoch epoch = Epoch::Excel;
  std::vector<CellFormat> formats;  // by a cell's style
  std::string strings;
  std::vector<size_t> string_ends;
};

// Collects the runs of a string, but not the phonetic guides between them.
class RichText {
 public:
  void start(std::string_view element);
  void end(std::string_view element);
  void text(std::string_view piece);

  // With escapes such as _x000D_ decoded.
  [[nodiscard]] std::string finish();

 private:
  std::string text_;
  bool in_text_ = false;
  bool in_guide_ = false;
};

// Nothing unless all of the text is a number that is not negative.
[[nodiscard]] std::optional<size_t> parse_index(std::string_view text);

}  // namespace tarn::cli::importing
