// Memory contexts as C++ objects, and C++ objects in memory contexts.
#pragma once

#include "pg/guard.h"

namespace tarn::pg {

class SwitchContext {
 public:
  explicit SwitchContext(MemoryContext context) : before_(MemoryContextSwitchTo(context)) {}
  ~SwitchContext() { MemoryContextSwitchTo(before_); }
  SwitchContext(const SwitchContext&) = delete;
  SwitchContext& operator=(const SwitchContext&) = delete;

 private:
  MemoryContext before_;
};

// A context that lives as long as this object. It hangs under TopMemoryContext, since a parent
// would delete it before running the callback that destroys its owner.
class Arena {
 public:
  Arena()
      : context_(call([] {
          return AllocSetContextCreate(TopMemoryContext, "tarn", ALLOCSET_DEFAULT_SIZES);
        })) {}
  ~Arena() { MemoryContextDelete(context_); }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  [[nodiscard]] MemoryContext get() const { return context_; }

  // Frees all that it holds, and allocates from it until the result is destroyed.
  [[nodiscard]] SwitchContext reuse() const {
    MemoryContextReset(context_);
    return SwitchContext(context_);
  }

 private:
  MemoryContext context_;
};

// State kept between callbacks. An abort skips the End callbacks, so the current memory context
// destroys the object if nothing has before. Its destructor must not call the server.
template <typename T>
class Owned {
 public:
  template <typename... Arguments>
  static Owned* make(Arguments&&... arguments) {
    auto* owned = static_cast<Owned*>(call(palloc0, sizeof(Owned)));
    owned->callback_ = {.func = [](void* self) { static_cast<Owned*>(self)->destroy(); },
                        .arg = owned};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, &owned->callback_);
    owned->object_ = new T(std::forward<Arguments>(arguments)...);
    return owned;
  }

  [[nodiscard]] T& get() const { return *object_; }
  void destroy() { delete std::exchange(object_, nullptr); }

 private:
  MemoryContextCallback callback_;
  T* object_;
};

[[nodiscard]] inline char* copy_string(std::string_view text) {
  return call([&] { return pnstrdup(text.empty() ? "" : &text.front(), text.size()); });
}

}  // namespace tarn::pg
