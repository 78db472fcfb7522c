// One line on standard error that shows how far a pass is, if that is a terminal.
#pragma once

#include <chrono>
#include <string_view>

namespace tarn::cli::importing {

class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar() { erase(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // `done` is from 0 to 1. Within one stage it draws ten times a second at most.
  void show(std::string_view stage, double done);
  void erase();

 private:
  bool is_wanted_;
  std::string_view stage_;  // empty if nothing is drawn
  std::chrono::steady_clock::time_point drawn_at_;
};

}  // namespace tarn::cli::importing
