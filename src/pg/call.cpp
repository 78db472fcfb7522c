#include "pg/call.h"

extern "C" {
#include <executor/spi.h>
#include <executor/tstoreReceiver.h>
#include <funcapi.h>
#include <tcop/utility.h>
}

#include "pg/admin.h"

namespace tarn::pg {
namespace {

const char* parameter_name(FunctionCallInfo info, int index) {
  return call([&] {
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

std::string Call::text(int index) const {
  return call(text_to_cstring, reinterpret_cast<const varlena*>(DatumGetPointer(datum(index))));
}

Oid Call::type(int index) const { return call(get_fn_expr_argtype, info_->flinfo, index); }

JsonObject Call::arguments() const {
  JsonObject arguments;
  for (int i = 0; i < info_->nargs; ++i) {
    arguments.emplace_back(parameter_name(info_, i),
                           type(i) == BOOLOID ? fmt("{}", flag(i)) : text(i));
  }
  return arguments;
}

void Call::require_admin() const { pg::require_admin(fmt("call {}()", name_)); }

void Call::require_writable() const {
  const std::string command = fmt("{}()", name_);
  call(PreventCommandIfReadOnly, command.c_str());
  call(PreventCommandIfParallelMode, command.c_str());
}

void Call::begin_admin_change() const {
  require_admin();
  require_writable();
  for (int i = 0; i < info_->nargs; ++i) std::ignore = datum(i);
}

void Call::begin_rows() const { call(InitMaterializedSRF, info_, MAT_SRF_USE_EXPECTED_DESC); }

void Call::add_row(std::initializer_list<std::optional<Datum>> columns) const {
  std::array<Datum, 16> values{};
  std::array<bool, values.size()> nulls{};
  for (size_t i = 0; const auto& column : columns) {
    values.at(i) = column.value_or(0);
    nulls.at(i++) = !column;
  }
  const auto* result = reinterpret_cast<ReturnSetInfo*>(info_->resultinfo);
  call(tuplestore_putvalues, result->setResult, result->setDesc, values.data(), nulls.data());
}

void Call::add_rows_of(const std::string& query) const {
  const auto* result = reinterpret_cast<ReturnSetInfo*>(info_->resultinfo);
  call([&] {
    const SPIExecuteOptions options{
        .read_only = true, .must_return_tuples = true, .dest = CreateDestReceiver(DestTuplestore)};
    SetTuplestoreDestReceiverParams(options.dest, result->setResult,
                                    result->econtext->ecxt_per_query_memory, false, result->setDesc,
                                    "the query does not give the columns that are expected");
    SPI_connect();
    SPI_execute_extended(query.c_str(), &options);
    SPI_finish();
  });
}

Datum text_datum(const std::string& text) {
  return PointerGetDatum(
      call(cstring_to_text_with_len, text.data(), static_cast<int>(text.size())));
}

void fail_argument(const std::string& message, std::string hint) {
  throw Error(sqlstate::kInvalidParameterValue, message, {}, std::move(hint));
}

void notice(int level, const std::string& message) {
  call([&] { ereport(level, errmsg_internal("%s", message.c_str())); });
}

}  // namespace tarn::pg
