#include "import/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/format.h"

namespace tarn::cli::importing {
namespace {

constexpr size_t kBarWidth = 30;
constexpr size_t kLineWidth = kBarWidth + 18;

}  // namespace

ProgressBar::ProgressBar() : is_wanted_(isatty(STDERR_FILENO) == 1) {}

void ProgressBar::show(std::string_view stage, double done) {
  if (!is_wanted_) return;
  const auto now = std::chrono::steady_clock::now();
  if (stage == stage_ && now - drawn_at_ < std::chrono::milliseconds(100)) return;
  stage_ = stage;
  drawn_at_ = now;
  done = std::clamp(done, 0.0, 1.0);
  const std::string filled(static_cast<size_t>(done * kBarWidth), '#');
  std::fputs(fmt("\r{:<10}[{:<{}}] {:>3}%", stage, filled, kBarWidth, int(done * 100)).c_str(),
             stderr);
}

void ProgressBar::erase() {
  if (stage_.empty()) return;
  stage_ = {};
  std::fputs(fmt("\r{:{}}\r", "", kLineWidth).c_str(), stderr);
}

}  // namespace tarn::cli::importing
