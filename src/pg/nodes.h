// Node trees and lists from C++.
#pragma once

#include "pg/guard.h"

namespace tarn::pg {

// For a range-based for over a list of pointers.
template <typename T>
[[nodiscard]] auto items(const List* list) {
  return std::views::iota(0, list_length(list)) |
         std::views::transform([list](int i) { return static_cast<T*>(list_nth(list, i)); });
}

[[nodiscard]] inline auto oids(const List* list) {
  return std::views::iota(0, list_length(list)) |
         std::views::transform([list](int i) { return list_nth_oid(list, i); });
}

template <typename T>
[[nodiscard]] T* nth(const List* list, int index) {
  return static_cast<T*>(list_nth(list, index));
}

inline void append(List*& list, void* item) { list = call(lappend, list, item); }

template <typename T>
[[nodiscard]] T* copy(const T* node) {
  return static_cast<T*>(call(copyObjectImpl, node));
}

// The caller has checked the tag.
template <typename T>
[[nodiscard]] T* as(const void* node) {
  return static_cast<T*>(const_cast<void*>(node));
}

[[nodiscard]] inline Oid type_of(const void* expression) {
  return call(exprType, as<Node>(expression));
}

[[nodiscard]] bool is_function(Oid function, const char* schema, std::string_view name);
[[nodiscard]] bool is_call_of(const Node* expression, const char* schema,
                              std::string_view function);

// The parts of a condition that are joined by AND, however nested.
[[nodiscard]] std::vector<Node*> conjuncts(Node* condition);
[[nodiscard]] Node* conjunction(std::span<Node* const> parts);

// Whether `test` holds for any node of an expression or query, including its range table entries
// and subqueries. `depth` counts the queries entered, the root not among them.
[[nodiscard]] bool any_node(const void* root, const std::function<bool(Node*, int depth)>& test);

// A copy of an expression in which each node that `replace` gives a result for is that result.
[[nodiscard]] Node* rewrite(const void* expression,
                            const std::function<Node*(Node*, int depth)>& replace);

}  // namespace tarn::pg
