#include "sqlgen/printer.h"

#include <array>
#include <charconv>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "sqlgen/effort.h"
#include "sqlgen/literal.h"

namespace tarn::sqlgen {
namespace {

class Printer {
 public:
  explicit Printer(std::span<const std::string> tables) : tables_(tables) {}

  template <typename Root>
  std::optional<std::string> finish(const Root& root) && {
    write(root);
    if (nodes_ > kMostNodes) return std::nullopt;
    // The engine runs equal joins once, and mixes up the columns of a table that is in them twice.
    for (const auto& [relation, reads] : reads_) {
      if (relation != 0 && reads >= 4) unshared_.insert(relation);
    }
    if (!unshared_.empty()) {
      sql_.clear();
      nodes_ = 0;
      write(root);
    }
    return std::move(sql_);
  }

 private:
  static constexpr int kMostNodes = 10'000;  // besides constants; planning cannot be interrupted
  static constexpr int64_t kAllRows = INT64_MAX / 4;

  template <typename Items>
  void write_list(std::string_view before, const Items& items, std::string_view separator = ", ") {
    for (const auto& item : items) {
      sql_ += std::exchange(before, separator);
      write(item);
    }
  }

  void write_nested(const ir::Select& select) {
    sql_ += '(';
    write(select);
    sql_ += ')';
  }

  void write(const ir::Expr& expression) {
    if (!std::holds_alternative<ir::Literal>(expression->what)) ++nodes_;
    if (nodes_ > kMostNodes) return;
    std::visit([&](const auto& node) { write(node); }, expression->what);
  }

  void write(const ir::ColumnRef& ref) { sql_ += fmt("t{}.c{}", ref.alias, ref.column); }
  void write(const ir::Literal& constant) { sql_ += literal(constant.type, constant.value); }

  void write(const ir::Call& call) {
    std::string_view rest = call.pattern;
    for (size_t mark = rest.find('$'); mark != std::string_view::npos; mark = rest.find('$')) {
      sql_ += rest.substr(0, mark);
      rest.remove_prefix(mark + 1);
      if (rest.starts_with('*')) {
        write_list("", call.arguments);
        rest.remove_prefix(1);
      } else {
        size_t index = 0;
        rest = {std::from_chars(rest.begin(), rest.end(), index).ptr, rest.end()};
        write(call.arguments.at(index));
      }
    }
    sql_ += rest;
  }

  void write(const ir::Subquery& subquery) { write_nested(*subquery.select); }

  void write(const ir::SourcePtr& source) {
    std::visit([&](const auto& what) { write(what); }, source->what);
    if (!std::holds_alternative<ir::Join>(source->what)) sql_ += fmt(" t{}", source->alias);
  }

  void write(const ir::Table& table) {
    ++reads_[table.relation];
    const std::string& rows = tables_[table.number];
    // Nothing volatile is shared.
    sql_ += unshared_.contains(table.relation) ? fmt("(FROM {} WHERE random() >= 0)", rows) : rows;
  }
  void write(const ir::CommonTable& table) { sql_ += fmt("w{}", table.number); }
  void write(const ir::SelectPtr& select) { write_nested(*select); }

  void write(const ir::Join& join) {
    constexpr std::array kWords{" JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN "};
    sql_ += '(';
    write(join.left);
    sql_ += kWords[std::to_underlying(join.kind)];
    write(join.right);
    if (join.conditions.empty()) sql_ += " ON true";
    write_list(" ON ", join.conditions, " AND ");
    sql_ += ')';
  }

  void write(const ir::SortKey& key) {
    write(key.key);
    sql_ += key.descending ? " DESC" : " ASC";
    sql_ += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  }

  void write(const std::pair<int, ir::SelectPtr>& common_table) {
    sql_ += fmt("w{} AS MATERIALIZED ", common_table.first);
    write_nested(*common_table.second);
    sql_ += ' ';
  }

  void write(const ir::SetOperation& operation) {
    constexpr std::array kWords{" UNION ", " INTERSECT ", " EXCEPT "};
    write_nested(*operation.left);
    sql_ += kWords[std::to_underlying(operation.kind)];
    if (operation.all) sql_ += "ALL ";
    write_nested(*operation.right);
  }

  void write_grouping(const ir::Select& select) {
    const auto keys = [](const auto& outputs) {
      return join(outputs, ", ", [](int output) { return std::to_string(output + 1); });
    };
    if (!select.grouping_sets.empty()) {
      sql_ += fmt(" GROUP BY GROUPING SETS (({}))", join(select.grouping_sets, "), (", keys));
    } else if (select.group_keys > 0) {
      sql_ += " GROUP BY " + keys(std::views::iota(0, select.group_keys));
    }
  }

  void write(const ir::Select& select) {
    if (select.common_tables) write_list("WITH ", *select.common_tables | std::views::values);
    if (select.set_operation) {
      write(*select.set_operation);
      return;
    }
    sql_ += select.outputs.empty() ? "SELECT true" : "SELECT ";
    for (size_t i = 0; i < select.outputs.size(); ++i) {
      if (i > 0) sql_ += ", ";
      write(select.outputs[i]);
      sql_ += fmt(" AS c{}", i);
    }
    write_list(" FROM ", select.from);
    write_list(" WHERE ", select.where, " AND ");
    write_grouping(select);
    write_list(" ORDER BY ", select.order_by);
    // Where it skips row groups by an ORDER BY, the engine takes no LIMIT for LIMIT 0.
    if (select.limit || select.offset) sql_ += fmt(" LIMIT {}", select.limit.value_or(kAllRows));
    if (select.offset) sql_ += fmt(" OFFSET {}", *select.offset);
  }

  std::span<const std::string> tables_;
  std::string sql_;
  int nodes_ = 0;
  std::map<uint32_t, int> reads_;  // by relation
  std::set<uint32_t> unshared_;
};

}  // namespace

std::optional<std::string> print(const ir::Select& select, std::span<const std::string> tables) {
  if (!is_quick_to_plan(select)) return std::nullopt;
  return Printer(tables).finish(select);
}

std::optional<std::string> print(const ir::Expr& expression) {
  return Printer({}).finish(expression);
}

}  // namespace tarn::sqlgen
