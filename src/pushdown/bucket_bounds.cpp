#include "pushdown/bucket_bounds.h"

extern "C" {
#include <parser/parse_func.h>
#include <utils/typcache.h>
}

#include "convert/bucketing.h"
#include "pushdown/query_trees.h"

namespace tarn::pushdown {
namespace {

bool is_fixed(Node* expression) {
  return !pg::call(contain_volatile_functions, expression) &&
         !pg::any_node(expression, [](Node* node, int /*depth*/) {
           return IsA(node, Var) || IsA(node, SubLink) || IsA(node, Aggref) ||
                  IsA(node, GroupingFunc);
         });
}

// These three run under pg::call.
Node* call_of(Oid function, Oid type, List* arguments) {
  return pg::as<Node>(makeFuncExpr(function, type, static_cast<List*>(copyObjectImpl(arguments)),
                                   InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

Node* call_of(const char* helper, Oid type, List* arguments) {
  std::array<Oid, 3> types{};
  for (int i = 0; i < list_length(arguments); ++i) types[i] = exprType(pg::nth<Node>(arguments, i));
  List* name = list_make2(makeString(pstrdup("lakets_internal")), makeString(pstrdup(helper)));
  return call_of(LookupFuncName(name, list_length(arguments), types.data(), false), type,
                 arguments);
}

Node* comparison(Oid family, Node* time, int16 strategy, Node* bound) {
  const Oid test = get_opfamily_member(family, exprType(time), exprType(bound), strategy);
  return pg::as<Node>(make_opclause(test, BOOLOID, false, static_cast<Expr*>(copyObjectImpl(time)),
                                    static_cast<Expr*>(copyObjectImpl(bound)), InvalidOid,
                                    InvalidOid));
}

// Of `bucket <test> other`. A bucket starts at or before its times, and is no longer than its
// width.
void add_implied(Oid test, Node* bucket, Node* other, std::vector<Node*>& conditions) {
  List* arguments = bucket_arguments(bucket);
  if (arguments == NIL || !is_fixed(other)) return;
  Node* time = pg::nth<Node>(arguments, 1);
  if (!IsA(time, Var) ||
      std::ranges::count_if(pg::items<Node>(arguments), is_fixed) != list_length(arguments) - 1)
    return;
  const Oid type = pg::type_of(time);
  const Oid family = pg::call(lookup_type_cache, type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
  const int strategy = pg::call(get_op_opfamily_strategy, test, family);
  if (strategy >= BTEqualStrategyNumber)
    conditions.push_back(pg::call(comparison, family, time, BTGreaterEqualStrategyNumber, other));
  if (strategy == 0 || strategy > BTEqualStrategyNumber || pg::type_of(other) != type) return;
  conditions.push_back(pg::call([&] {
    List* of_the_last = list_copy(arguments);
    lsecond(of_the_last) =
        strategy == BTLessStrategyNumber ? call_of("just_before", type, list_make1(other)) : other;
    Node* last = call_of(pg::as<FuncExpr>(bucket)->funcid, type, of_the_last);
    Node* is_zoned = makeBoolConst(exprType(pg::nth<Node>(arguments, 2)) == TEXTOID, false);
    return comparison(
        family, time, BTLessEqualStrategyNumber,
        call_of("end_of_bucket", type, list_make3(linitial(arguments), last, is_zoned)));
  }));
}

}  // namespace

std::vector<Node*> implied_by_bucket(Node* condition) {
  std::vector<Node*> implied;
  const auto* test = pg::as<OpExpr>(condition);
  if (!IsA(condition, OpExpr) || list_length(test->args) != 2) return implied;
  Node* left = pg::nth<Node>(test->args, 0);
  Node* right = pg::nth<Node>(test->args, 1);
  if (IsA(left, FuncExpr)) add_implied(test->opno, left, right, implied);
  if (IsA(right, FuncExpr)) add_implied(pg::call(get_commutator, test->opno), right, left, implied);
  return implied;
}

void add_bounds_of_buckets(Query* statement) {
  add_implied_conditions(statement, implied_by_bucket);
}

}  // namespace tarn::pushdown
