// A small relational language between PostgreSQL's queries and the engine's SQL.
//
// Nothing in it holds a user's words: tables and columns are numbers, constants are values, and
// the patterns of calls come from Tarn's source.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/scalar.h"

namespace tarn::ir {

struct Node;
struct Select;
struct Source;
using Expr = std::shared_ptr<const Node>;
using SelectPtr = std::shared_ptr<Select>;
using SourcePtr = std::shared_ptr<const Source>;

struct ColumnRef {
  int alias;
  int column;
};

struct Literal {
  Type type;
  std::optional<Scalar> value;
};

// Engine SQL in which $0, $1, … stand for the arguments and $* for all of them. It must bind
// tighter than any operator around it.
struct Call {
  std::string pattern;
  std::vector<Expr> arguments;
};

// Two long patterns that direct/ has to recognise.
inline constexpr const char* kGuard =
    "(CASE WHEN $0 THEN error('a value is left to PostgreSQL') ELSE $1 END)";
inline constexpr const char* kDateBin =
    "(epoch_us($0) - mod(mod(epoch_us($0) - epoch_us($1), $2) + $2, $2))";

struct Subquery {
  SelectPtr select;
};

struct Node {
  std::variant<ColumnRef, Literal, Call, Subquery> what;
};

[[nodiscard]] inline Expr column(int alias, int index) {
  return std::make_shared<Node>(ColumnRef{alias, index});
}
[[nodiscard]] inline Expr literal(Type type, std::optional<Scalar> value) {
  return std::make_shared<Node>(Literal{type, std::move(value)});
}
[[nodiscard]] inline Expr call(std::string pattern, std::vector<Expr> arguments = {}) {
  return std::make_shared<Node>(Call{std::move(pattern), std::move(arguments)});
}
[[nodiscard]] inline Expr subquery(SelectPtr select) {
  return std::make_shared<Node>(Subquery{std::move(select)});
}

// A table whose SQL is supplied when printing, since its files are listed last.
struct Table {
  int number;
  uint32_t relation = 0;  // the same for all that read one stored table
};

struct CommonTable {
  int number;
};

enum class JoinKind : uint8_t { Inner, Left, Right, Full };

struct Join {
  JoinKind kind;
  SourcePtr left;
  SourcePtr right;
  std::vector<Expr> conditions;
};

struct Source {
  int alias;  // of all but a join
  std::variant<Table, CommonTable, SelectPtr, Join> what;
};

struct SortKey {
  Expr key;
  bool descending;
  bool nulls_first;
};

enum class SetKind : uint8_t { Union, Intersect, Except };

struct SetOperation {
  SetKind kind;
  bool all;
  SelectPtr left;
  SelectPtr right;
};

// By their place in WITH: the number and the query.
using CommonTables = std::map<int, std::pair<int, SelectPtr>>;

struct Select {
  std::shared_ptr<const CommonTables> common_tables;
  std::optional<SetOperation> set_operation;  // instead of all below
  std::vector<Expr> outputs;                  // the columns 0, 1, …
  std::vector<SourcePtr> from;
  std::vector<Expr> where;
  bool is_grouped = false;
  int group_keys = 0;                           // the leading outputs
  std::vector<std::vector<int>> grouping_sets;  // of those; without any, all keys make one
  std::vector<SortKey> order_by;
  std::optional<int64_t> limit;
  std::optional<int64_t> offset;  // even 0 keeps the filters above from running first

  int add_output(Expr output) {
    outputs.push_back(std::move(output));
    return static_cast<int>(outputs.size()) - 1;
  }
};

}  // namespace tarn::ir
