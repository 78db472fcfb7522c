#include "output/messages.h"

#include "base/error.h"
#include "base/format.h"
#include "common/encoding.h"
#include "db/connection.h"

namespace tarn::cli {
namespace {

std::string explanation(const std::string& message, const std::string& detail,
                        const std::string& hint) {
  std::string text = printable(message);
  if (!detail.empty()) text += "\ndetail: " + printable(detail);
  if (!hint.empty()) text += "\nhint: " + printable(hint);
  return text;
}

}  // namespace

std::string counted(int64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3;) digits.insert(end -= 3, ",");
  return fmt("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

void misuse(const std::string& message) { throw Fatal(Exit::kUsage, printable(message)); }

Exit with_explanations(const std::function<void()>& run) try {
  run();
  return Exit::kOk;
} catch (const Error& error) {
  throw Fatal(error.sqlstate() == sqlstate::kUndefinedColumn ? Exit::kUsage : Exit::kFailed,
              explanation(error.what(), error.detail(), error.hint()));
} catch (const db::Error& error) {
  throw Fatal(Exit::kFailed, explanation(fmt("{} (SQLSTATE {})", error.what(), error.sqlstate()),
                                         error.more().detail, error.more().hint));
}

}  // namespace tarn::cli
