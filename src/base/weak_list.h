// Objects that are listed for as long as somebody else keeps them.
#pragma once

#include <memory>
#include <vector>

namespace tarn {

template <typename T>
class WeakList {
 public:
  void add(const std::shared_ptr<const T>& object) { objects_.emplace_back(object); }

  [[nodiscard]] std::vector<std::shared_ptr<const T>> living() {
    std::erase_if(objects_, [](const auto& object) { return object.expired(); });
    return {objects_.begin(), objects_.end()};
  }

 private:
  std::vector<std::weak_ptr<const T>> objects_;
};

}  // namespace tarn
