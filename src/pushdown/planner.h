#pragma once

namespace tarn::pushdown {

void install_planner_hooks();

}  // namespace tarn::pushdown
