#include "storage/write_marker.h"

#include <fcntl.h>

#include <filesystem>
#include <functional>
#include <ranges>

#include "base/error.h"
#include "base/format.h"

namespace tarn::storage {
namespace {

constexpr std::string_view kExtension = ".marker";

void for_each_marker(const std::string& folder, int open_flags,
                     const std::function<void(std::unique_ptr<WriteMarker>)>& visit) {
  if (!std::filesystem::exists(folder)) return;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != kExtension) continue;
    try {
      visit(std::make_unique<WriteMarker>(entry.path(), open_flags, 0, false));
    } catch (const Error& error) {
      if (error.sqlstate() != sqlstate::kUndefinedFile) throw;  // else its writer just finished
    }
  }
}

}  // namespace

WriteMarker::WriteMarker(const std::string& path, int open_flags, mode_t mode, bool durable)
    : file_(path, open_flags, mode), durable_(durable) {}

bool WriteMarker::acquire() const { return file_.try_lock() && file_.status().st_nlink > 0; }

std::unique_ptr<WriteMarker> WriteMarker::create(const std::string& folder, const std::string& name,
                                                 mode_t mode, bool durable) {
  // A cleanup can take a marker between its creation and its lock.
  for (int attempt = 0;; ++attempt) {
    auto marker =
        std::make_unique<WriteMarker>(fmt("{}{}.{}{}", folder, name, attempt, kExtension),
                                      O_WRONLY | O_APPEND | O_CREAT | O_EXCL, mode, durable);
    if (!marker->acquire()) continue;
    if (durable) sync_folder(folder);
    return marker;
  }
}

std::vector<std::unique_ptr<WriteMarker>> WriteMarker::claim_abandoned(const std::string& folder) {
  std::vector<std::unique_ptr<WriteMarker>> claimed;
  for_each_marker(folder, O_RDWR, [&](std::unique_ptr<WriteMarker> marker) {
    if (marker->acquire()) claimed.push_back(std::move(marker));
  });
  return claimed;
}

std::set<std::string> WriteMarker::all_paths(const std::string& folder) {
  std::set<std::string> all;
  for_each_marker(folder, O_RDONLY, [&](const auto& marker) { all.insert_range(marker->paths()); });
  return all;
}

void WriteMarker::add(const std::string& path) {
  // The leading line break ends whatever a failed write left.
  file_.write(fmt("\n{}\n", path));
  if (durable_) file_.sync();
}

std::vector<std::string> WriteMarker::paths() const {
  std::string text;
  file_.read([&](std::string_view bytes) { text += bytes; });
  std::vector<std::string> paths;
  for (const auto line : std::views::split(text, '\n')) {
    if (!line.empty()) paths.emplace_back(line.begin(), line.end());
  }
  return paths;
}

}  // namespace tarn::storage
