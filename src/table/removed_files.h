// A power loss can bring back a file whose folder was not synced after its removal. So its marker
// must stay until then, or nothing would ever remove the file again.
#pragma once

#include <set>
#include <string>

namespace tarn {

class RemovedFiles {
 public:
  // Also for a file that was already gone: whoever removed it may have died before the sync.
  void add(const std::string& path);
  // Syncs each folder once.
  void make_durable() const;
  [[nodiscard]] bool try_make_durable() const noexcept;

 private:
  std::set<std::string> folders_;
};

}  // namespace tarn
