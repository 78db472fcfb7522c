// A map within a size, which drops what has been unused for longest.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>

namespace tarn {

template <typename Key, typename Value>
class Lru {
 public:
  explicit Lru(size_t capacity) : capacity_(capacity) {}

  // Null if it is not there.
  [[nodiscard]] std::shared_ptr<const Value> find(const Key& key) {
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  // A key that is there keeps its value.
  void add(const Key& key, std::shared_ptr<const Value> value, size_t size) {
    if (places_.contains(key) || size > capacity_) return;
    // Nothing after this allocates, so running out of memory changes nothing.
    std::list<Entry> added{{key, std::move(value), size}};
    places_.emplace(key, added.begin());
    entries_.splice(entries_.begin(), added);
    for (size_ += size; size_ > capacity_; entries_.pop_back()) {
      size_ -= entries_.back().size;
      places_.erase(entries_.back().key);
    }
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const Value> value;
    size_t size;
  };

  size_t capacity_;
  size_t size_ = 0;
  std::list<Entry> entries_;  // the latest used first
  std::map<Key, typename std::list<Entry>::iterator> places_;
};

}  // namespace tarn
