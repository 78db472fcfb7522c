#include "engine/attachment.h"

#include <unistd.h>

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "engine/database.h"

namespace tarn::engine {
namespace {

// Each takes a file descriptor that the server does not know of.
constexpr size_t kMostAttachments = 64;

std::string new_catalog_name() {
  static int64_t last_number = 0;
  return fmt("attached{}", ++last_number);
}

// A row group is the least that a filter can skip. In a large table, small ones cost full scans
// more than they save.
std::string options_for(int64_t rows) {
  constexpr int64_t kVectorRows = 2048;
  constexpr int64_t kLeastGroups = 32;
  const int64_t vectors = std::clamp<int64_t>(rows / kLeastGroups / kVectorRows, 8, 60);
  return fmt("STORAGE_VERSION 'latest', ROW_GROUP_SIZE {}", vectors * kVectorRows);
}

}  // namespace

Attachment::Attachment(Database& database, const std::string& path, std::optional<int64_t> new_rows)
    : database_(database), name_(new_catalog_name()) {
  Connection(database).run(fmt("ATTACH {} AS {} (TYPE duckdb, {})", enclose(path, '\''), name_,
                               new_rows ? options_for(*new_rows) : "READ_ONLY"),
                           [](const Chunk&) {});
}

Attachment::~Attachment() {
  try {
    database_.kept_statements().clear();
    Connection(database_).run("DETACH " + name_, [](const Chunk&) {});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it goes with the database
  }
}

std::shared_ptr<const Attachment> Attachments::open(const std::string& path) {
  if (!entries_.contains(path)) {
    if (!make_room()) return nullptr;
    entries_[path] = {std::make_shared<Attachment>(database_, path)};
  }
  Entry& entry = entries_.at(path);
  entry.last_use = ++uses_;
  return entry.attachment;
}

bool Attachments::make_room() {
  const auto is_used = [](const auto& each) { return each.second.attachment.use_count() > 1; };
  // A file that was removed keeps its space while it is open.
  std::erase_if(entries_, [&](const auto& each) {
    return !is_used(each) && access(each.first.c_str(), F_OK) != 0;
  });
  if (entries_.size() < kMostAttachments) return true;
  const auto oldest = std::ranges::min_element(entries_, {}, [&](const auto& each) {
    return std::pair(is_used(each), each.second.last_use);
  });
  if (is_used(*oldest)) return false;
  entries_.erase(oldest);
  return true;
}

}  // namespace tarn::engine
