// Settings and identities that hold for as long as an object lives.
#pragma once

#include "pg/guard.h"

namespace tarn::pg {

// A variable with another value.
template <typename T>
class Assignment {
 public:
  Assignment(T& variable, std::type_identity_t<T> value)
      : variable_(variable), before_(std::exchange(variable, value)) {}
  ~Assignment() { variable_ = before_; }
  Assignment(const Assignment&) = delete;
  Assignment& operator=(const Assignment&) = delete;

 private:
  T& variable_;
  T before_;
};

// A line of CONTEXT for the errors that the server raises.
class ErrorContext {
 public:
  explicit ErrorContext(std::string text)
      : text_(std::move(text)),
        callback_{error_context_stack,
                  [](void* line) { errcontext("%s", static_cast<char*>(line)); }, text_.data()} {}

 private:
  std::string text_;
  ErrorContextCallback callback_;
  Assignment<ErrorContextCallback*> pushed_{error_context_stack, &callback_};
};

// The settings under which names, values and expressions read and print the same for everybody.
class NeutralSettings {
 public:
  NeutralSettings() : level_(NewGUCNestLevel()) {
    call(RestrictSearchPath);
    for (const auto& [name, value] : {std::pair{"DateStyle", "ISO"},
                                      {"IntervalStyle", "postgres"},
                                      {"TimeZone", "UTC"},
                                      {"bytea_output", "hex"},
                                      {"extra_float_digits", "1"}}) {
      call(set_config_option, name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
           false);
    }
  }
  ~NeutralSettings() {
    release([&] { AtEOXact_GUC(false, level_); });
  }
  NeutralSettings(const NeutralSettings&) = delete;
  NeutralSettings& operator=(const NeutralSettings&) = delete;

 private:
  int level_;
};

// Acts as another role, out of reach of the caller's search_path.
class AsRole {
 public:
  explicit AsRole(Oid role) {
    GetUserIdAndSecContext(&caller_, &context_);
    SetUserIdAndSecContext(role,
                           context_ | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
  }
  ~AsRole() { SetUserIdAndSecContext(caller_, context_); }
  AsRole(const AsRole&) = delete;
  AsRole& operator=(const AsRole&) = delete;

 private:
  NeutralSettings settings_;
  Oid caller_ = InvalidOid;
  int context_ = 0;
};

}  // namespace tarn::pg
