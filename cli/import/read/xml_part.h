// The XML documents inside a zip file, parsed as they are unpacked.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

struct zip;
struct zip_file;
struct XML_ParserStruct;

namespace tarn::cli::importing {

class ZipFile {
 public:
  explicit ZipFile(const std::string& path);

  [[nodiscard]] bool has(const std::string& part) const;
  // Much quicker than parsing the part, and silent about damage to it.
  [[nodiscard]] bool mentions(const std::string& part, std::string_view word) const;

 private:
  friend class XmlPart;

  std::unique_ptr<zip, void (*)(zip*)> handle_;
};

// All names are without their namespace's prefix.
class XmlHandler {
 public:
  class Attributes {
   public:
    explicit Attributes(const char** pairs) : pairs_(pairs) {}

    // Empty if there is none.
    [[nodiscard]] std::string_view operator[](std::string_view name) const;

   private:
    const char** pairs_;
  };

  virtual ~XmlHandler() = default;

  virtual void start(std::string_view element, Attributes attributes) = 0;
  virtual void end(std::string_view /*element*/) {}
  virtual void text(std::string_view /*piece*/) {}
};

class XmlPart {
 public:
  // The zip file and the handler must outlive it.
  XmlPart(const ZipFile& zip, std::string name, XmlHandler& handler);
  XmlPart(const XmlPart&) = delete;
  XmlPart& operator=(const XmlPart&) = delete;

  // False after the last.
  bool parse_block();
  void parse_all() {
    while (parse_block()) continue;
  }

  [[nodiscard]] double progress() const { return size_ == 0 ? 1 : double(done_) / double(size_); }

 private:
  template <typename Call>
  static void guarded(void* self, Call call);

  std::string name_;
  XmlHandler& handler_;
  std::unique_ptr<zip_file, int (*)(zip_file*)> file_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::exception_ptr failure_;
  size_t size_ = 0;
  size_t done_ = 0;
  size_t last_event_ = 0;  // as done_ was then
  int depth_ = 0;
  bool is_finished_ = false;
};

}  // namespace tarn::cli::importing
