#include "pg/nodes.h"

extern "C" {
#include <catalog/dependency.h>
#include <catalog/pg_proc.h>
#include <commands/extension.h>
#include <utils/inval.h>
}

#include "pg/once.h"

namespace tarn::pg {
namespace {

template <typename Result>
struct Traversal {
  const std::function<Result(Node*, int)>& visit;
  int depth = 0;
};

// These two run under pg::call, and own nothing that a longjmp would skip.
bool walk(Node* node, void* context) {
  if (node == nullptr) return false;
  auto& traversal = *static_cast<Traversal<bool>*>(context);
  const int depth = std::max(traversal.depth, 0);
  if (entry([&] { return traversal.visit(node, depth); })) return true;
  if (IsA(node, RangeTblEntry)) return false;
  if (!IsA(node, Query)) return expression_tree_walker_impl(node, walk, context);
  ++traversal.depth;
  const bool found =
      query_tree_walker_impl(as<Query>(node), walk, context, QTW_EXAMINE_RTES_BEFORE);
  --traversal.depth;
  return found;
}

Node* mutate(Node* node, void* context) {
  if (node == nullptr) return nullptr;
  auto& traversal = *static_cast<Traversal<Node*>*>(context);
  if (Node* replacement = entry([&] { return traversal.visit(node, traversal.depth); })) {
    return replacement;
  }
  if (!IsA(node, Query)) return expression_tree_mutator_impl(node, mutate, context);
  ++traversal.depth;
  Query* query = query_tree_mutator_impl(as<Query>(node), mutate, context, 0);
  --traversal.depth;
  return as<Node>(query);
}

// A user's function can have the same name, above all in a database without the extension.
bool is_built_in_or_ours(Oid function) {
  static std::set<Oid> ours;
  if (function < FirstNormalObjectId || ours.contains(function)) return true;
  call_once([] {
    CacheRegisterSyscacheCallback(PROCOID, [](Datum, int, uint32) { ours.clear(); }, Datum{0});
  });
  const Oid extension = call(getExtensionOfObject, ProcedureRelationId, function);
  if (extension == InvalidOid || extension != call(get_extension_oid, "tarn", true)) return false;
  ours.insert(function);
  return true;
}

}  // namespace

bool is_function(Oid function, const char* schema, std::string_view name) {
  return call(get_func_name, function) == name &&
         call(get_func_namespace, function) == call(get_namespace_oid, schema, true) &&
         is_built_in_or_ours(function);
}

bool is_call_of(const Node* expression, const char* schema, std::string_view function) {
  return IsA(expression, FuncExpr) &&
         is_function(as<FuncExpr>(expression)->funcid, schema, function);
}

std::vector<Node*> conjuncts(Node* condition) {
  if (condition == nullptr) return {};
  if (!is_andclause(condition)) return {condition};
  check_stack();
  std::vector<Node*> parts;
  for (Node* argument : items<Node>(as<BoolExpr>(condition)->args)) {
    std::ranges::copy(conjuncts(argument), std::back_inserter(parts));
  }
  return parts;
}

Node* conjunction(std::span<Node* const> parts) {
  List* list = NIL;
  for (Node* part : parts) append(list, part);
  return list == NIL ? nullptr : as<Node>(call(make_ands_explicit, list));
}

bool any_node(const void* root, const std::function<bool(Node*, int)>& test) {
  Traversal<bool> traversal{test, root != nullptr && IsA(root, Query) ? -1 : 0};
  return call(walk, as<Node>(root), &traversal);
}

Node* rewrite(const void* expression, const std::function<Node*(Node*, int)>& replace) {
  Traversal<Node*> traversal{replace};
  return call(mutate, as<Node>(expression), &traversal);
}

}  // namespace tarn::pg
