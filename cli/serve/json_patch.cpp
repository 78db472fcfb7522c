#include "serve/json_patch.h"

#include <algorithm>

#include "serve/http.h"

namespace tarn::cli::serve {
namespace {

// Each `copy` can double the document, so a small patch could otherwise fill the memory.
constexpr size_t kMaxCopiedBytes = size_t{256} << 10;
// Enough to change all that can be changed of 1,600 columns.
constexpr size_t kMaxOperations = 10'000;

class Patcher {
 public:
  explicit Patcher(Json& document) : document_(document) {}

  void apply(const Json& operation) {
    const std::string op = text_member(operation, "op");
    const Json::json_pointer path = pointer(operation, "path");
    if (op == "move" || op == "copy") {
      const Json::json_pointer from = pointer(operation, "from");
      if (op == "move" && path.to_string().starts_with(from.to_string() + "/")) {
        throw std::invalid_argument("a value cannot move into itself");
      }
      const Json value = measured_copy(document_.at(from));
      if (op == "move") edit({{"op", "remove"}}, from);
      edit({{"op", "add"}, {"value", value}}, path);
    } else if (op == "test") {
      if (!operation.contains("value")) throw std::invalid_argument("it has no value");
      if (!document_.contains(path) || document_.at(path) != operation["value"]) {
        throw std::invalid_argument("the test of " + path.to_string() + " failed");
      }
    } else {
      edit(operation, path);
    }
  }

 private:
  static Json::json_pointer pointer(const Json& operation, const std::string& name) {
    if (!member(operation, name).is_string()) throw std::invalid_argument("it has no " + name);
    const std::string text = text_member(operation, name);
    if (std::ranges::count(text, '/') > kMaxJsonDepth) {
      throw std::invalid_argument("its " + name + " is too deep");
    }
    return Json::json_pointer(text);
  }

  Json measured_copy(const Json& value) {
    const std::string text = to_text(value);
    copied_ += text.size();
    if (copied_ > kMaxCopiedBytes || !parse_json(text)) {
      throw std::invalid_argument("the patch copies too much");
    }
    return value;
  }

  void edit(Json operation, const Json::json_pointer& path) {
    // The library aborts on adding to a scalar, and overlooks removing from one.
    if (!path.empty() && !document_.at(path.parent_pointer()).is_structured()) {
      throw std::invalid_argument(path.parent_pointer().to_string() + " has no members");
    }
    operation["path"] = path.to_string();
    document_.patch_inplace(Json::array({operation}));
  }

  Json& document_;
  size_t copied_ = 0;
};

}  // namespace

Json patched(Json document, const Json& patch) {
  if (!patch.is_array()) throw HttpError(400, "a JSON patch is an array of operations");
  if (patch.size() > kMaxOperations) throw HttpError(400, "the patch has too many operations");
  Patcher patcher(document);
  for (size_t i = 0; i < patch.size(); ++i) {
    const auto refuse = [i](const std::string& cause) {
      return HttpError(400, "operation " + std::to_string(i + 1) + " of the patch: " + cause);
    };
    try {
      patcher.apply(patch[i]);
    } catch (const std::invalid_argument& error) {
      throw refuse(error.what());
    } catch (const Json::exception& error) {
      const std::string message = error.what();  // starts with "[json.exception.…] "
      throw refuse(message.substr(message.find(' ') + 1));
    }
  }
  return document;
}

}  // namespace tarn::cli::serve
