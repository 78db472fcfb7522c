// What the planner's hooks share while one statement is planned.
#pragma once

#include "pushdown/split.h"

namespace tarn::pushdown {

struct PushedQuery {
  Split split;
  std::string not_pushed;
};

// Planning can nest: folding a constant may run a function that runs a query.
class Planning {
 public:
  Planning() : outer_(std::exchange(innermost, this)) {}
  ~Planning() { innermost = outer_; }
  Planning(const Planning&) = delete;
  Planning& operator=(const Planning&) = delete;

  [[nodiscard]] static Planning* current() { return innermost; }

  // Returns a copy of the inner query for the planner, which find() knows again.
  [[nodiscard]] Query* add(Split split, const std::vector<std::string>& reasons);
  [[nodiscard]] static PushedQuery* find(const Query* inner);

  // For EXPLAIN: why the tables under this query are only scanned.
  void explain_tables_of(const Query* query, const std::vector<std::string>& reasons);
  [[nodiscard]] static std::string not_pushed(Oid table);

  // catalog::has_empty_indexes(), which is asked twice of each chunk.
  [[nodiscard]] static bool has_empty_indexes(Oid table);

  bool has_pushed = false;

 private:
  static inline Planning* innermost = nullptr;

  Planning* outer_;
  std::map<int64, PushedQuery> pushed_;
  std::map<Oid, std::string> reasons_;
  std::set<Oid> with_empty_indexes_;
};

}  // namespace tarn::pushdown
