#include "engine/spool.h"

#include "base/format.h"

namespace tarn::engine {

Spool::Spool(std::shared_ptr<Database> database, Sleep sleep)
    : database_(std::move(database)), sleep_(sleep) {}

Spool::~Spool() {
  if (table_.empty()) return;
  try {
    Connection(*database_).run("DROP TABLE IF EXISTS " + table_, [](const Chunk&) {});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it goes with the database
  }
}

void Spool::add(std::shared_ptr<const Batch> batch) {
  if (newest_) {
    static int64_t last_number = 0;
    const bool is_first = table_.empty();
    if (is_first) table_ = fmt("spool{}", ++last_number);
    const std::string sql = is_first ? fmt("CREATE TABLE {} AS FROM {}", table_, newest_->sql())
                                     : fmt("INSERT INTO {} FROM {}", table_, newest_->sql());
    Driver(database_, [&](Connection& connection, const std::stop_token& /*stop*/) {
      connection.run(sql, [](const Chunk&) {});
    }).finish(sleep_);
  }
  newest_.emplace(std::move(batch));
}

std::vector<std::string> Spool::tables() const {
  std::vector<std::string> tables;
  if (!table_.empty()) tables.push_back(table_);
  if (newest_) tables.push_back(newest_->sql());
  return tables;
}

}  // namespace tarn::engine
