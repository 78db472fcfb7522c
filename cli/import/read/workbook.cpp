#include "import/read/workbook.h"

#include <charconv>
#include <filesystem>
#include <functional>
#include <map>

#include "base/format.h"
#include "base/utf8.h"
#include "import/read/reader.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

using Attributes = XmlHandler::Attributes;

// For the small parts, whose facts are all in attributes.
void visit_elements(const ZipFile& zip, const std::string& part,
                    std::function<void(std::string_view, Attributes)> visit) {
  struct Visitor : XmlHandler {
    void start(std::string_view element, Attributes attributes) override {
      constexpr int kMostElements = 5'000'000;
      if (++elements > kMostElements) refuse("the workbook has too many styles or sheets");
      call(element, attributes);
    }
    std::function<void(std::string_view, Attributes)> call;
    int elements = 0;
  } visitor;
  visitor.call = std::move(visit);
  XmlPart(zip, part, visitor).parse_all();
}

struct Relation {
  std::string type;  // the last word of its URI
  std::string part;
};
using Relations = std::map<std::string, Relation, std::less<>>;  // by id

Relations relations_of(const ZipFile& zip, const std::filesystem::path& part) {
  const std::filesystem::path folder = part.parent_path();
  const std::string list = folder / "_rels" / (part.filename().string() + ".rels");
  Relations relations;
  if (!zip.has(list)) return relations;
  visit_elements(zip, list, [&](std::string_view element, Attributes attributes) {
    if (element != "Relationship") return;
    const std::string_view type = attributes["Type"];
    relations[std::string(attributes["Id"])] = {
        std::string(type.substr(type.rfind('/') + 1)),
        (folder / attributes["Target"]).lexically_normal().relative_path()};
  });
  return relations;
}

std::string part_of_type(const Relations& relations, std::string_view type) {
  for (const auto& [id, relation] : relations) {
    if (relation.type == type) return relation.part;
  }
  return "";
}

std::vector<CellFormat> read_formats(const ZipFile& zip, const std::string& part) {
  std::map<size_t, std::string> codes;
  std::vector<CellFormat> formats;
  std::string section;
  visit_elements(zip, part, [&](std::string_view element, Attributes attributes) {
    if (element == "numFmts" || element == "dxfs" || element.ends_with("Xfs")) section = element;
    const size_t id = parse_index(attributes["numFmtId"]).value_or(0);
    if (element == "numFmt" && section == "numFmts") codes[id] = attributes["formatCode"];
    if (element == "xf" && section == "cellXfs") formats.emplace_back(id, codes[id]);
  });
  return formats;
}

class SharedStrings : public XmlHandler {
 public:
  explicit SharedStrings(Workbook& book) : book_(book) {}

  void start(std::string_view element, Attributes /*attributes*/) override { text_.start(element); }
  void text(std::string_view piece) override { text_.text(piece); }
  void end(std::string_view element) override {
    constexpr size_t kMostBytes = size_t{1} << 30U;
    text_.end(element);
    if (element != "si") return;
    book_.strings += text_.finish();
    book_.string_ends.push_back(book_.strings.size());
    if (book_.strings.size() + (book_.string_ends.size() * sizeof(size_t)) > kMostBytes) {
      refuse("the workbook has over 1 GB of different texts", "Save the sheet as CSV.");
    }
  }

 private:
  Workbook& book_;
  RichText text_;
};

}  // namespace

Workbook::Workbook(const std::string& path) : zip(path) {
  const std::string main = part_of_type(relations_of(zip, ""), "officeDocument");
  if (!main.ends_with(".xml")) {
    refuse("it is a zip file, but no xlsx workbook", "Unpack it, or save it as xlsx or CSV.");
  }
  const Relations relations = relations_of(zip, main);
  visit_elements(zip, main, [&](std::string_view element, Attributes attributes) {
    if (element == "workbookPr" && parse_boolean(attributes["date1904"]) == true) {
      epoch = Epoch::Excel1904;
    }
    const auto relation = relations.find(attributes["id"]);
    if (element != "sheet" || relation == relations.end()) return;
    if (relation->second.type != "worksheet") return;
    sheets.emplace_back(std::string(attributes["name"]), relation->second.part,
                        attributes["state"].ends_with("idden"));
  });
  if (const std::string part = part_of_type(relations, "styles"); !part.empty()) {
    formats = read_formats(zip, part);
  }
  if (const std::string part = part_of_type(relations, "sharedStrings"); zip.has(part)) {
    SharedStrings handler(*this);
    XmlPart(zip, part, handler).parse_all();
  }
}

std::string_view Workbook::shared_string(size_t index) const {
  if (index >= string_ends.size()) refuse("the workbook is damaged: a cell's text is missing");
  const size_t start = index == 0 ? 0 : string_ends[index - 1];
  return std::string_view(strings).substr(start, string_ends[index] - start);
}

void RichText::start(std::string_view element) {
  in_guide_ |= element == "rPh";
  in_text_ = element == "t" || element == "v";
}

void RichText::end(std::string_view element) {
  in_guide_ &= element != "rPh";
  in_text_ = false;
}

void RichText::text(std::string_view piece) {
  if (in_text_ && !in_guide_) text_ += piece;
  if (text_.size() > kLongestRow) refuse(fmt("it has a value of over {} MB", kLongestRow >> 20U));
}

std::string RichText::finish() {
  std::string written = std::exchange(text_, {});
  if (!written.contains("_x")) return written;
  constexpr size_t kLength = 7;
  std::string decoded;
  for (std::string_view rest = written; !rest.empty();) {
    uint16_t code = 0;
    const bool is_escape =
        rest.size() >= kLength && rest.starts_with("_x") && rest[kLength - 1] == '_' &&
        std::from_chars(&rest[2], &rest[kLength - 1], code, 16).ptr == &rest[kLength - 1] &&
        !is_surrogate(code);
    is_escape ? append_utf8(decoded, code) : decoded.push_back(rest.front());
    rest.remove_prefix(is_escape ? kLength : 1);
  }
  return decoded;
}

std::optional<size_t> parse_index(std::string_view text) {
  uint32_t index = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return index;
}

}  // namespace tarn::cli::importing
