#include "import/read/xml_part.h"

#include <expat.h>
#include <zip.h>

#include "base/format.h"
#include "import/read/reader.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

ZipFile::ZipFile(const std::string& path) : handle_(nullptr, zip_discard) {
  int code = 0;
  handle_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
  if (handle_) return;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  refuse(fmt("it is not a whole xlsx file: {}", reason));
}

bool ZipFile::has(const std::string& part) const {
  return zip_name_locate(handle_.get(), part.c_str(), ZIP_FL_NOCASE) >= 0;
}

bool ZipFile::mentions(const std::string& part, std::string_view word) const {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen(handle_.get(), part.c_str(), ZIP_FL_NOCASE), zip_fclose);
  std::string block(size_t{64} << 10U, '\0');
  for (size_t kept = 0; file;) {
    const zip_int64_t count = zip_fread(file.get(), &block[kept], block.size() - kept);
    if (count <= 0) break;
    const size_t size = kept + count;
    if (std::string_view(block).substr(0, size).contains(word)) return true;
    kept = std::min(size, word.size());
    std::char_traits<char>::move(block.data(), &block[size - kept], kept);
  }
  return false;
}

std::string_view XmlHandler::Attributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == name) return pair[1];
  }
  return "";
}

// No exception may pass through the parser, which is C.
template <typename Call>
void XmlPart::guarded(void* self, Call call) {
  XmlPart& part = *static_cast<XmlPart*>(self);
  if (part.failure_) return;
  try {
    call(part);
  } catch (...) {
    part.failure_ = std::current_exception();
    XML_StopParser(part.parser_.get(), XML_FALSE);
  }
}

XmlPart::XmlPart(const ZipFile& zip, std::string name, XmlHandler& handler)
    : name_(std::move(name)),
      handler_(handler),
      file_(zip_fopen(zip.handle_.get(), name_.c_str(), ZIP_FL_NOCASE), zip_fclose),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!file_) refuse(fmt("its part {}: {}", excerpt(name_), zip_strerror(zip.handle_.get())));
  if (!parser_) throw std::bad_alloc();
  zip_stat_t status;
  if (zip_stat(zip.handle_.get(), name_.c_str(), ZIP_FL_NOCASE, &status) == 0) size_ = status.size;
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(
      parser_.get(),
      [](void* self, const char* element, const char** attributes) {
        guarded(self, [&](XmlPart& part) {
          constexpr int kDeepest = 1000;
          if (++part.depth_ > kDeepest) refuse("the workbook is damaged: its XML nests too deep");
          part.last_event_ = part.done_;
          part.handler_.start(local_name(element), XmlHandler::Attributes(attributes));
        });
      },
      [](void* self, const char* element) {
        guarded(self, [&](XmlPart& part) {
          --part.depth_;
          part.handler_.end(local_name(element));
        });
      });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int length) {
    guarded(self, [&](XmlPart& part) { part.handler_.text({text, static_cast<size_t>(length)}); });
  });
}

bool XmlPart::parse_block() {
  constexpr int kBlock = 64 << 10;
  if (is_finished_) return false;
  void* block = XML_GetBuffer(parser_.get(), kBlock);
  if (block == nullptr) throw std::bad_alloc();
  const zip_int64_t count = zip_fread(file_.get(), block, kBlock);
  if (count < 0) refuse(fmt("the workbook is damaged: {}", zip_file_strerror(file_.get())));
  done_ += count;
  if (done_ - last_event_ > kLongestRow)
    refuse(fmt("it has a value of over {} MB", kLongestRow >> 20U));
  is_finished_ = count == 0;
  const XML_Status status = XML_ParseBuffer(parser_.get(), static_cast<int>(count), is_finished_);
  if (failure_) std::rethrow_exception(failure_);
  if (status != XML_STATUS_OK) {
    refuse(fmt("the workbook is damaged: {} in {}",
               XML_ErrorString(XML_GetErrorCode(parser_.get())), excerpt(name_)));
  }
  return true;
}

}  // namespace tarn::cli::importing
