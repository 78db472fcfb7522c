#include "metastore/call.h"

extern "C" {
#include <funcapi.h>
#include <tcop/utility.h>
}

#include "convert/codec.h"
#include "txn/changes.h"

namespace tarn::metastore {
namespace {

const char* parameter_name(FunctionCallInfo info, int index) {
  return pg::call([&] {
    HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(info->flinfo->fn_oid));
    Oid* types = nullptr;
    char** names = nullptr;
    char* modes = nullptr;
    get_func_arg_info(function, &types, &names, &modes);
    ReleaseSysCache(function);
    return names[index];
  });
}

}  // namespace

Datum Call::datum(int index) const {
  if (!info_->args[index].isnull) return info_->args[index].value;
  fail_argument(fmt("argument {} of {}() must not be NULL", parameter_name(info_, index), name_));
}

std::string Call::text(int index) const { return std::string(payload_of(datum(index))); }

Oid Call::type(int index) const { return pg::call(get_fn_expr_argtype, info_->flinfo, index); }

pg::JsonObject Call::arguments() const {
  pg::JsonObject arguments;
  for (int i = 0; i < info_->nargs; ++i) {
    arguments.emplace_back(parameter_name(info_, i),
                           type(i) == BOOLOID ? fmt("{}", flag(i)) : text(i));
  }
  return arguments;
}

void Call::log(Oid object) const {
  if (object != InvalidOid) txn::note(txn::Change::Call, object);
  txn::defer(
      [name = name_, given = arguments()](catalog::SnapshotRun& run) { run.log(name, given); });
}

void Call::require_writable() const {
  const std::string command = fmt("{}()", name_);
  pg::call(PreventCommandIfReadOnly, command.c_str());
  pg::call(PreventCommandIfParallelMode, command.c_str());
}

void Call::begin_admin_change() const {
  require_admin();
  require_writable();
  for (int i = 0; i < info_->nargs; ++i) std::ignore = datum(i);
}

void Call::begin_rows() const { pg::call(InitMaterializedSRF, info_, MAT_SRF_USE_EXPECTED_DESC); }

void Call::add_row(std::initializer_list<std::optional<Datum>> columns) const {
  std::array<Datum, 8> values{};
  std::array<bool, 8> nulls{};
  for (size_t i = 0; const auto& column : columns) {
    values.at(i) = column.value_or(0);
    nulls.at(i++) = !column;
  }
  const auto* result = reinterpret_cast<ReturnSetInfo*>(info_->resultinfo);
  pg::call(tuplestore_putvalues, result->setResult, result->setDesc, values.data(), nulls.data());
}

Datum text_datum(const std::string& text) { return pg::call(make_varlena, text, 0); }

void fail_argument(const std::string& message, std::string hint) {
  throw Error(sqlstate::kInvalidParameterValue, message, {}, std::move(hint));
}

void notice(int level, const std::string& message) {
  pg::call([&] { ereport(level, errmsg_internal("%s", message.c_str())); });
}

}  // namespace tarn::metastore
