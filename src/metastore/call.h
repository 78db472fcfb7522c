// One call of an SQL function of Tarn's: its arguments, and the rows that it returns.
#pragma once

#include "pg/admin.h"
#include "pg/json.h"

namespace tarn::metastore {

class Call {
 public:
  Call(const char* name, FunctionCallInfo info) : name_(name), info_(info) {}

  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] FunctionCallInfo info() const { return info_; }

  // These throw for NULL.
  [[nodiscard]] Datum datum(int index) const;
  [[nodiscard]] std::string text(int index) const;
  [[nodiscard]] bool flag(int index) const { return DatumGetBool(datum(index)); }

  [[nodiscard]] Oid type(int index) const;
  // By name, for the transaction log.
  [[nodiscard]] pg::JsonObject arguments() const;

  // At commit, in the order of the calls. DDL on `object` then logs nothing more.
  void log(Oid object = InvalidOid) const;

  void require_admin() const { pg::require_admin(fmt("call {}()", name_)); }
  void require_writable() const;
  // Both, as most functions need.
  void begin_admin_change() const;

  // For a function that returns a set: once, and then for each row. Nothing stands for NULL.
  void begin_rows() const;
  void add_row(std::initializer_list<std::optional<Datum>> columns) const;

 private:
  const char* name_;
  FunctionCallInfo info_;
};

[[nodiscard]] Datum text_datum(const std::string& text);

[[noreturn]] void fail_argument(const std::string& message, std::string hint = {});
void notice(int level, const std::string& message);

template <typename Result>
Datum run(Result (*body)(const Call&), const Call& call) {
  return pg::entry([&]() -> Datum {
    if constexpr (std::is_void_v<Result>) {
      body(call);
      return 0;
    } else {
      return body(call);
    }
  });
}

}  // namespace tarn::metastore

// Exports `name(const Call&)`, which returns nothing or a Datum, as tarn_<name>.
#define TARN_SQL_FUNCTION(name)                                                         \
  extern "C" {                                                                          \
  PG_FUNCTION_INFO_V1(tarn_##name);                                                     \
  Datum tarn_##name(FunctionCallInfo fcinfo) { return run(name, Call(#name, fcinfo)); } \
  }
