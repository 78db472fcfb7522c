// Users' queries: those of rollups, which are kept as views, and those of alerts.
#include "convert/bucketing.h"
#include "convert/codec.h"
#include "pg/call.h"
#include "pg/identity.h"
#include "pg/nodes.h"
#include "pg/relation.h"
#include "pg/statements.h"

extern "C" {
#include <catalog/pg_namespace.h>
#include <catalog/pg_proc.h>
#include <commands/view.h>
#include <parser/analyze.h>
#include <parser/parse_relation.h>
#include <rewrite/rewriteHandler.h>
#include <tcop/tcopprot.h>
#include <utils/ruleutils.h>
}

namespace tarn::timeseries {
namespace {

using pg::Call;

RawStmt* parse_select(const std::string& sql) {
  const List* statements = pg::call(pg_parse_query, sql.c_str());
  auto* only = list_length(statements) == 1 ? pg::nth<RawStmt>(statements, 0) : nullptr;
  if (only != nullptr && IsA(only->stmt, SelectStmt)) return only;
  pg::fail_argument("the query must be one SELECT");
}

Query* analyze_select(const std::string& sql) {
  Query* query =
      pg::call(parse_analyze_fixedparams, parse_select(sql), sql.c_str(), nullptr, 0, nullptr);
  const bool writes = pg::any_node(query, [](Node* node, int /*depth*/) {
    return IsA(node, Query) &&
           (pg::as<Query>(node)->commandType != CMD_SELECT || pg::as<Query>(node)->rowMarks != NIL);
  });
  if (writes) pg::fail_argument("the query must only read");
  return query;
}

bool is_time(Oid type) { return type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID; }

// Of time_bucket, date_bin or date_trunc. All have their width first and their time second.
List* bucketing_arguments(const Node* expression) {
  if (!is_time(pg::type_of(expression))) return NIL;
  const bool is_built_in = pg::is_call_of(expression, "pg_catalog", "date_bin") ||
                           pg::is_call_of(expression, "pg_catalog", "date_trunc");
  return is_built_in ? pg::as<FuncExpr>(expression)->args : bucket_arguments(expression);
}

// Whether it can give another value for the same rows. The time zone is fixed, so that does not
// count.
bool can_vary(Node* node) {
  if (IsA(node, SQLValueFunction) || IsA(node, NextValueExpr) || IsA(node, SubLink)) return true;
  const auto varies = [](Oid function, void* /*context*/) {
    if (func_volatile(function) == PROVOLATILE_IMMUTABLE) return false;
    if (func_volatile(function) == PROVOLATILE_VOLATILE ||
        get_func_namespace(function) != PG_CATALOG_NAMESPACE)
      return true;
    Oid* types = nullptr;
    int count = 0;
    const Oid result = get_func_signature(function, &types, &count);
    const bool takes_a_time = std::any_of(types, types + count, is_time);
    return !(takes_a_time || function == F_TIMESTAMPTZ_OUT) ||
           (count == 1 && result == INTERVALOID);  // age(t) reads the clock
  };
  return pg::call([&] { return check_functions_in_node(node, varies, nullptr); });
}

// Whether each output row depends on one bucket of one table's rows alone.
bool has_independent_buckets(const Query* query, const TargetEntry& bucket) {
  const auto is_within_a_bucket = [&](const WindowClause* window) {
    return std::ranges::contains(pg::items<SortGroupClause>(window->partitionClause),
                                 bucket.ressortgroupref, &SortGroupClause::tleSortGroupRef);
  };
  const RangeTblEntry* table = list_length(query->rtable) == 2 && query->hasGroupRTE
                                   ? pg::nth<RangeTblEntry>(query->rtable, 0)
                                   : nullptr;
  return table != nullptr && table->rtekind == RTE_RELATION && table->inh &&
         table->tablesample == nullptr && query->cteList == NIL && query->groupingSets == NIL &&
         std::ranges::all_of(pg::items<WindowClause>(query->windowClause), is_within_a_bucket) &&
         !query->hasDistinctOn && query->limitCount == nullptr && query->limitOffset == nullptr &&
         !pg::any_node(query, [](Node* node, int /*depth*/) { return can_vary(node); });
}

std::string deparse(Node* expression) {
  return pg::call(deparse_expression, expression, NIL, false, false);
}

// Their text will be run by a superuser and by writers, so none of the caller's code may be left in
// it. NIL unless all but the time are constant.
List* with_constants_computed(const List* arguments) {
  const pg::AsRole as_caller(pg::current_caller().role);
  List* computed = NIL;
  for (Node* argument : pg::items<Node>(arguments)) {
    if (list_length(computed) != 1) {
      argument = pg::call(eval_const_expressions, nullptr, argument);
      if (!IsA(argument, Const) || pg::type_of(argument) >= FirstNormalObjectId) return NIL;
    }
    pg::append(computed, argument);
  }
  return computed;
}

// The call with $1 for its time, and its width. Nothing unless its other arguments are constant.
pg::JsonObject describe_bucketing(const Query* query, const TargetEntry& output,
                                  const FuncExpr& call, List* arguments) {
  pg::JsonObject facts;
  const Node* time = pg::nth<Node>(arguments, 1);
  arguments = with_constants_computed(arguments);
  if (arguments == NIL) return facts;
  facts.emplace_back(pg::type_of(linitial(arguments)) == TEXTOID ? "unit_sql" : "width_sql",
                     deparse(pg::nth<Node>(arguments, 0)));
  if (!IsA(time, Var) || !has_independent_buckets(query, output)) return facts;
  std::vector<std::string> parts;
  for (Node* argument : pg::items<Node>(arguments))
    parts.push_back(parts.size() == 1 ? "$1" : deparse(argument));
  const bool takes_the_zone = call.funcid == F_DATE_TRUNC_TEXT_TIMESTAMPTZ;
  if (takes_the_zone)
    parts.emplace_back(pg::call(quote_literal_cstr, pg::current_caller().time_zone.c_str()));
  // Each $1 in the text is replaced, and sessions differ on what a backslash means.
  const auto is_plain = [](const std::string& part) {
    return part == "$1" || part.find_first_of("$\\") == std::string::npos;
  };
  if (!std::ranges::all_of(parts, is_plain)) return facts;
  const bool is_zoned =
      takes_the_zone || (parts.size() > 2 && pg::type_of(lthird(arguments)) == TEXTOID);
  const Oid source = pg::nth<RangeTblEntry>(query->rtable, 0)->relid;
  facts.append_range(pg::JsonObject{
      {"bucket_sql",
       fmt("{}.{}({})", pg::call(get_namespace_name, pg::call(get_func_namespace, call.funcid)),
           pg::call(get_func_name, call.funcid), join(parts, ", "))},
      {"is_zoned", fmt("{}", is_zoned)},
      {"source", std::to_string(source)},
      {"source_column", pg::call(get_attname, source, pg::as<Var>(time)->varattno, false)}});
  return facts;
}

pg::JsonObject describe(Query* query) {
  const TargetEntry* first_time = nullptr;
  for (TargetEntry* output : pg::items<TargetEntry>(query->targetList)) {
    if (output->resjunk || !is_time(pg::type_of(output->expr))) continue;
    Node* value = pg::as<Node>(output->expr);
    const bool is_key = query->hasGroupRTE && IsA(value, Var);
    if (query->hasGroupRTE) value = pg::call(flatten_group_exprs, nullptr, query, value);
    if (List* arguments = bucketing_arguments(value)) {
      pg::JsonObject facts =
          describe_bucketing(query, *output, *pg::as<FuncExpr>(value), arguments);
      if (!is_key)
        std::erase_if(facts, [](const auto& fact) { return fact.first == "bucket_sql"; });
      facts.emplace_back("bucket_column", output->resname);
      return facts;
    }
    if (first_time == nullptr) first_time = output;
  }
  if (first_time == nullptr)
    pg::fail_argument("the query of a rollup must have a column of dates or timestamps");
  return {{"bucket_column", first_time->resname}};
}

// The caller may not create in that schema, and a superuser must not parse the caller's text. So a
// view of the right shape is made, and then given the query. Returns facts about it, as JSON.
Datum create_query_view(const Call& call) {
  Query* query = [&] {
    const pg::AsRole as_caller(pg::current_caller().role);
    pg::set_for_now("search_path", pg::current_caller().search_path);
    pg::set_for_now("TimeZone", pg::current_caller().time_zone);
    return analyze_select(call.text(1));
  }();
  if (pg::call(isQueryUsingTempRelation, query))
    pg::fail_argument("the query of a rollup cannot read a temporary table");
  const pg::JsonObject facts = describe(query);
  std::vector<std::string> columns;
  for (const TargetEntry* output : pg::items<TargetEntry>(query->targetList)) {
    if (output->resjunk) continue;
    const Node* value = pg::as<Node>(output->expr);
    const Oid collation = pg::call(exprCollation, value);
    columns.push_back(fmt(
        "NULL::{}{} AS {}",
        pg::call(format_type_with_typemod, pg::type_of(value), pg::call(exprTypmod, value)),
        collation != InvalidOid ? fmt(" COLLATE {}", pg::call(generate_collation_name, collation))
                                : "",
        pg::identifier(output->resname)));
  }
  const std::string name = call.text(0);
  pg::execute(fmt("CREATE VIEW lakets_internal.{} AS SELECT {}", pg::identifier(name),
                  join(columns, ", ")));
  pg::call([&] {
    StoreViewQuery(get_relname_relid(name.c_str(), get_namespace_oid("lakets_internal", false)),
                   query, true);
    CommandCounterIncrement();
  });
  return pg::text_datum(pg::format_json(facts));
}

// The text of a view's query of one table, with one more condition on that table's rows.
Datum query_where(const Call& call) {
  const pg::OpenRelation view(DatumGetObjectId(call.datum(0)), AccessShareLock);
  Query* query = pg::copy(pg::call(get_view_query, view.get()));
  const Oid table = pg::nth<RangeTblEntry>(query->rtable, 0)->relid;
  Node* condition =
      analyze_select(fmt("SELECT FROM {} WHERE {}", pg::qualified_name(table), call.text(1)))
          ->jointree->quals;
  query->jointree->quals = pg::call(make_and_qual, query->jointree->quals, condition);
  return pg::text_datum(pg::call(pg_get_querydef, query, false));
}

void json_rows(const Call& call) {
  const std::string sql = call.text(0);
  std::ignore = analyze_select(sql);
  const RawStmt* select = parse_select(sql);  // without its semicolon
  call.begin_rows();
  const pg::Assignment read_only(XactReadOnly, true);
  call.add_rows_of(fmt("SELECT pg_catalog.to_jsonb(alert.*) FROM ({}\n) alert",
                       sql.substr(select->stmt_location,
                                  select->stmt_len > 0 ? select->stmt_len : std::string::npos)));
}

}  // namespace

TARN_SQL_FUNCTION(create_query_view)
TARN_SQL_FUNCTION(query_where)
TARN_SQL_FUNCTION(json_rows)

}  // namespace tarn::timeseries
