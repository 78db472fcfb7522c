// The border between PostgreSQL's longjmp and C++ exceptions.
//
// Every call into the server that can raise goes through pg::call, and every function that the
// server calls wraps its body in pg::entry. Both are for the backend's own thread only.
#pragma once

#include "pg/server.h"

#include "base/error.h"

namespace tarn::pg {

// An error that the server raised. It must reach pg::entry: only an abort can clean up after it.
struct ServerError {
  ErrorData* data;  // null if copying it ran out of memory
};

// Hears of each failure to use a file before the server does, and throws its cause if it knows one.
inline constinit void (*throw_cause_of_file_error)(const Error&) = nullptr;

namespace detail {

using Thunk = void (*)(void*);

// Set wherever control comes to Tarn, by a call or by a return, and cleared by a commit.
inline constinit bool may_have_work_to_end = true;

void call(Thunk thunk, void* body);
void release(Thunk thunk, void* body) noexcept;
bool try_in_subtransaction(Thunk thunk, void* body);
ErrorData* describe_current_exception() noexcept;
[[noreturn]] void raise(ErrorData* data);

template <typename Body>
void run(void* body) {
  (*static_cast<Body*>(body))();
}

}  // namespace detail

// Calls `function`, turning an ERROR into a ServerError. A longjmp skips the function's frame, so
// it must own nothing with a destructor.
template <typename Function, typename... Arguments>
auto call(Function&& function, Arguments&&... arguments) {
  using Result = std::invoke_result_t<Function, Arguments...>;
  if constexpr (std::is_void_v<Result>) {
    auto body = [&] { function(arguments...); };
    detail::call(detail::run<decltype(body)>, &body);
  } else {
    static_assert(std::is_trivially_destructible_v<Result>);
    Result result{};
    auto body = [&] { result = function(arguments...); };
    detail::call(detail::run<decltype(body)>, &body);
    return result;
  }
}

// As call(), but an error other than a cancel is rolled back and gives false.
template <typename Body>
[[nodiscard]] bool try_call(Body body) {
  return detail::try_in_subtransaction(detail::run<Body>, &body);
}

// For destructors: gives back a server resource, unless an abort is about to do so.
template <typename Body>
void release(Body body) noexcept {
  detail::release(detail::run<Body>, &body);
}

// As entry(), for a hook of every statement that leaves nothing to do at the commit.
template <typename Body>
auto passing_entry(Body&& body) {
  ErrorData* data = nullptr;
  try {
    return body();
  } catch (...) {
    data = detail::describe_current_exception();
  }
  detail::raise(data);
}

// Runs `body`, turning an exception into an ERROR once every destructor has run.
template <typename Body>
auto entry(Body&& body) {
  detail::may_have_work_to_end = true;
  return passing_entry(std::forward<Body>(body));
}

inline void check_for_interrupts() {
  if (INTERRUPTS_PENDING_CONDITION()) call(ProcessInterrupts);
}

inline void check_stack() {
  if (stack_is_too_deep()) call(check_stack_depth);
}

// Refuses something that heap tables do. `what` completes "lake tables do not support".
[[noreturn]] void refuse(std::string_view what);

}  // namespace tarn::pg
