// A process that is told to end does not unwind its stack, so the drivers there would run on.
#pragma once

namespace tarn::engine {

// Interrupts each driver and waits for it, as its destructor would.
void stop_all_drivers();

}  // namespace tarn::engine
