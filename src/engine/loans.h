// Objects that SQL can name by a number, and engine threads can look up.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace tarn::engine {

template <typename T>
class Loans {
 public:
  using Shared = std::shared_ptr<const T>;

  static int64_t add(Shared object) {
    const std::scoped_lock lock(all().mutex_);
    all().objects_.emplace(++all().last_id_, std::move(object));
    return all().last_id_;
  }

  static Shared find(int64_t id) {
    const std::scoped_lock lock(all().mutex_);
    return all().objects_.at(id);
  }

  static void remove(int64_t id) {
    const std::scoped_lock lock(all().mutex_);
    all().objects_.erase(id);
  }

 private:
  // Never destroyed: engine threads can outlive static objects at exit.
  static Loans& all() {
    static auto* const loans = new Loans;
    return *loans;
  }

  std::mutex mutex_;
  std::map<int64_t, Shared> objects_;
  int64_t last_id_ = 0;
};

}  // namespace tarn::engine
