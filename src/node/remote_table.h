// Remote tables: the relations through which a node reads the tables of its catalog server.
//
// One has the access method lake_remote, the columns of its table under the same attribute numbers,
// and that table's id in its label. It is a lake table to the planner and the scans, whose contents
// come from here instead of axe_catalog.
#pragma once

#include "pg/moment.h"
#include "table/contents.h"

namespace tarn::node {

inline constexpr const char* kRemoteMethod = "lake_remote";

// The access method's handler sets it, before any such relation is open.
inline const TableAmRoutine* remote_routine = nullptr;

[[nodiscard]] inline bool is_remote(Relation relation) {
  return remote_routine != nullptr && relation->rd_tableam == remote_routine;
}
[[nodiscard]] bool is_remote(Oid locked_relation);

// Throws for any other relation.
[[nodiscard]] std::string linked_id(Oid remote_table);
[[nodiscard]] std::vector<Oid> remote_tables_of(const std::string& table_id);

// These ask with the current role's mapping, and throw if the table's columns have changed.
[[nodiscard]] Contents contents_of(Relation remote_table, std::optional<Moment> moment = {});
// Offers the planner its columns' estimates, and returns that of its rows.
[[nodiscard]] int64_t prepare_planning(Relation remote_table);

// For the worker, which asks as the relation's owner.
[[nodiscard]] Contents contents_for_worker(Relation remote_table);

// `what` completes "a compute node does not support".
[[noreturn]] void refuse(std::string_view what);

}  // namespace tarn::node
