// Has the kernel run a thread that computes for long in few, long turns. In a crowd its hash tables
// then stay in the processor's cache, and threads with short work go first.
#pragma once

namespace tarn {

// To be called now and then during the work. The effect lasts until the thread ends, so the
// process's first thread is left alone. Linux before 6.12 ignores it.
void lengthen_time_slice_if_busy() noexcept;

}  // namespace tarn
