#include "pg/guard.h"

namespace tarn::pg {
namespace {

bool server_error_in_flight = false;

bool attempt(detail::Thunk thunk, void* body) {
  struct Restore {
    sigjmp_buf* jump = PG_exception_stack;
    ErrorContextCallback* context = error_context_stack;
    ~Restore() {
      PG_exception_stack = jump;
      error_context_stack = context;
      detail::may_have_work_to_end = true;  // the server can have begun another transaction
    }
  } const restore;
  sigjmp_buf here;
  if (sigsetjmp(here, 0) != 0) return false;
  PG_exception_stack = &here;
  detail::may_have_work_to_end = true;
  thunk(body);
  return true;
}

ErrorData* take_current_error(MemoryContext caller) {
  // Unwinding may delete the caller's context; the copy must outlive it.
  MemoryContextSwitchTo(TopTransactionContext != nullptr ? TopTransactionContext
                                                         : TopMemoryContext);
  ErrorData* data = nullptr;
  auto copy = [&] { data = CopyErrorData(); };
  attempt(detail::run<decltype(copy)>, &copy);
  FlushErrorState();
  MemoryContextSwitchTo(caller);
  return data;
}

// The engine's messages are UTF-8 or worse, and the server trusts a message's encoding.
char* sendable(const char* text) {
  char* copy = pstrdup(text);
  if (!pg_verifymbstr(copy, static_cast<int>(strlen(copy)), true)) {
    for (char* c = copy; *c != '\0'; ++c) *c = IS_HIGHBIT_SET(*c) ? '?' : *c;
  }
  return copy;
}

ErrorData* describe(std::string_view state, const char* message, const char* detail = "",
                    const char* hint = "") {
  MemoryContext caller = CurrentMemoryContext;
  auto report = [&] {
    ereport(ERROR, errcode(MAKE_SQLSTATE(state[0], state[1], state[2], state[3], state[4])),
            errmsg_internal("%s", sendable(message)),
            *detail != '\0' ? errdetail_internal("%s", sendable(detail)) : 0,
            *hint != '\0' ? errhint("%s", hint) : 0);
  };
  attempt(detail::run<decltype(report)>, &report);
  return take_current_error(caller);
}

ErrorData* describe_it_or_its_cause(const Error& error) {
  try {
    if (throw_cause_of_file_error != nullptr && error.is_about_a_file())
      throw_cause_of_file_error(error);
  } catch (...) {
    return detail::describe_current_exception();
  }
  return describe(error.sqlstate(), error.what(), error.detail().c_str(), error.hint().c_str());
}

}  // namespace

void detail::call(Thunk thunk, void* body) {
  MemoryContext caller = CurrentMemoryContext;
  if (attempt(thunk, body)) return;
  server_error_in_flight = true;
  throw ServerError{take_current_error(caller)};
}

void detail::release(Thunk thunk, void* body) noexcept {
  if (server_error_in_flight) return;
  MemoryContext caller = CurrentMemoryContext;
  if (attempt(thunk, body)) return;
  MemoryContextSwitchTo(caller);
  FlushErrorState();  // the resource owner reports the leak at commit
}

ErrorData* detail::describe_current_exception() noexcept {
  server_error_in_flight = false;
  try {
    throw;
  } catch (const ServerError& error) {
    return error.data;
  } catch (const Error& error) {
    return describe_it_or_its_cause(error);
  } catch (const std::bad_alloc&) {
    return nullptr;
  } catch (const std::filesystem::filesystem_error& error) {
    try {
      return describe_it_or_its_cause({sqlstate::kIoError, error.what()});
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  } catch (const std::exception& error) {
    return describe(sqlstate::kInternalError, error.what());
  } catch (...) {
    return describe(sqlstate::kInternalError, "unknown exception");
  }
}

void detail::raise(ErrorData* data) {
  if (data != nullptr) ReThrowError(data);
  ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
  pg_unreachable();
}

bool detail::try_in_subtransaction(Thunk thunk, void* body) {
  MemoryContext context = CurrentMemoryContext;
  ResourceOwner owner = CurrentResourceOwner;
  pg::call(BeginInternalSubTransaction, nullptr);
  MemoryContextSwitchTo(context);
  const bool succeeded = attempt(thunk, body);
  ErrorData* error = succeeded ? nullptr : take_current_error(context);
  pg::call(succeeded ? ReleaseCurrentSubTransaction : RollbackAndReleaseCurrentSubTransaction);
  MemoryContextSwitchTo(context);
  CurrentResourceOwner = owner;
  if (succeeded) return true;
  if (error == nullptr || error->sqlerrcode == ERRCODE_QUERY_CANCELED) {
    server_error_in_flight = true;
    throw ServerError{error};
  }
  FreeErrorData(error);
  return false;
}

void refuse(std::string_view what) {
  throw Error(sqlstate::kFeatureNotSupported, fmt("lake tables do not support {}", what), {},
              "ALTER TABLE ... SET ACCESS METHOD heap turns a lake table into a heap table.");
}

}  // namespace tarn::pg
