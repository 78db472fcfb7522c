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

}  // namespace

Attachment::Attachment(Database& database, const std::string& path, Mode mode)
    : database_(database), name_(new_catalog_name()) {
  Connection(database).run(fmt("ATTACH {} AS {} (TYPE duckdb, {})", enclose(path, '\''), name_,
                               mode == Mode::Read ? "READ_ONLY" : "STORAGE_VERSION 'latest'"),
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
    entries_[path] = {std::make_shared<Attachment>(database_, path, Attachment::Mode::Read)};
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
