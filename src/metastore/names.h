// The names in metastore calls, which parse as SQL identifiers. An unqualified table is in main.
#pragma once

#include "metastore/call.h"

namespace tarn::metastore {

inline constexpr const char* kMainSchema = "main";

struct TableName {
  std::optional<std::string> schema;
  std::string name;
};

[[nodiscard]] std::string parse_identifier(const std::string& text);
[[nodiscard]] std::vector<std::string> parse_identifiers(const std::string& comma_separated);
[[nodiscard]] TableName parse_table_name(const std::string& text);

[[nodiscard]] Oid find_schema(const std::string& name);
// Of an argument that may be empty.
[[nodiscard]] Oid find_schema_or_current(const std::string& text);

// None of these locks the table.
[[nodiscard]] Oid find_lake_table(const std::string& text);
// For a function of Tarn's own, whose first argument is text or a regclass. A name that main lacks
// is looked up through search_path. The table can be partitioned.
[[nodiscard]] Oid find_any_table(const Call& call);

// The source of add_table. A table is found through search_path, and locked.
[[nodiscard]] bool names_a_file(const std::string& source);
[[nodiscard]] Oid find_source_table(const std::string& source, bool may_be_missing);

// For add_files and copy_table: checks the caller's privilege, and locks the table.
[[nodiscard]] Oid open_for_loading(const Call& call);

// Throws if the table has gone meanwhile, or is hidden.
void lock_lake_table(Oid table, LOCKMODE mode);
// The table, or those of its partitions that are lake tables.
void for_each_lake_table(Oid table, const std::function<void(Relation)>& visit);

// An admin may name what is in any schema.
void require_usage(Oid schema);
void require_privilege(Oid table, AclMode privilege);
void require_owner(Oid table);
void require_owner_or_admin(Oid table);
// Throws if a policy keeps the caller from some rows.
void require_all_rows(Oid table);

}  // namespace tarn::metastore
