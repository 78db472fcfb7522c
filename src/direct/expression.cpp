#include "direct/expression.h"

#include "direct/kernels.h"

namespace tarn::direct {
namespace {

const Kernels& listed_kernels() {
  static const Kernels kAll = [] {
    Kernels kernels;
    add_arithmetic(kernels);
    add_conditions(kernels);
    add_times(kernels);
    return kernels;
  }();
  return kAll;
}

ColumnPtr repeated(const ir::Literal& constant, size_t rows) {
  if (constant.type.is_list || constant.type.is(Kind::Interval)) decline();
  Column one(constant.type);
  if (!constant.value) {
    one.append_null();
  } else if (constant.type.is_string()) {
    constexpr size_t kLongest = 200;  // it is copied for each row
    if (std::get<std::string>(*constant.value).size() > kLongest) decline();
    one.append_string(std::get<std::string>(*constant.value));
  } else if (constant.type.is(Kind::Float32)) {
    one.append(static_cast<float>(std::get<double>(*constant.value)));
  } else if (constant.type.is(Kind::Float64)) {
    one.append(std::get<double>(*constant.value));
  } else {
    one.append_integer(std::get<Int128>(*constant.value));
  }
  return take(one, Places(rows, 0));
}

ColumnPtr call_kernel(const ir::Call& node, const Scope& scope) {
  const Call call{node.arguments, scope};
  if (const auto listed = listed_kernels().find(node.pattern); listed != listed_kernels().end())
    return listed->second(call);
  if (const Kernel kernel = connective_kernel(node.pattern)) return kernel(call);
  if (const Kernel kernel = cast_kernel(node.pattern)) return kernel(call);
  decline();
}

}  // namespace

ColumnPtr evaluate(const ir::Expr& expression, const Scope& scope) {
  if (const auto* column = std::get_if<ir::ColumnRef>(&expression->what)) {
    if (column->alias != scope.alias) decline();
    return scope.rows.column(column->column);
  }
  if (const auto* constant = std::get_if<ir::Literal>(&expression->what))
    return scope.budget.charge(repeated(*constant, scope.rows.count()));
  if (const auto* call = std::get_if<ir::Call>(&expression->what))
    return scope.budget.charge(call_kernel(*call, scope));
  decline();
}

ColumnPtr Call::of_kind(size_t index, Kind kind) const {
  ColumnPtr column = (*this)[index];
  if (!column->type().is(kind)) decline();
  return column;
}

const ir::Literal& Call::constant(size_t index) const {
  const auto* constant = std::get_if<ir::Literal>(&arguments.at(index)->what);
  if (constant == nullptr || !constant->value) decline();
  return *constant;
}

int64_t Call::integer(size_t index) const {
  const auto* value = std::get_if<Int128>(&*constant(index).value);
  if (value == nullptr || constant(index).type.width() > sizeof(int64_t)) decline();
  return static_cast<int64_t>(*value);
}

const std::string& Call::bytes(size_t index) const {
  if (!constant(index).type.is(Kind::Blob)) decline();
  return std::get<std::string>(*constant(index).value);
}

const std::vector<ir::Expr>& arguments_of(const ir::Expr& expression, std::string_view pattern) {
  const auto* call = std::get_if<ir::Call>(&expression->what);
  if (call == nullptr || call->pattern != pattern) decline();
  return call->arguments;
}

}  // namespace tarn::direct
