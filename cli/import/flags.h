// The command line of tarn import.
#pragma once

#include "db/table_name.h"
#include "db/target.h"
#include "import/plan/plan.h"

namespace tarn::cli::importing {

// What the user asks for, checked as far as that needs neither the files nor the database.
struct Request {
  db::Target target;
  std::vector<std::string> paths;
  db::TableName table;
  ReadOptions read;
  PlanOptions plan;
  std::vector<std::string> nulls;
  std::string chunk_interval;
  std::string rejects;
  bool is_dry_run = false;
};

class Flags {
 public:
  // They point into this object.
  [[nodiscard]] std::vector<Option> options();

  // Throws Fatal.
  [[nodiscard]] Request request() const;

 private:
  [[nodiscard]] ReadOptions read_options() const;
  [[nodiscard]] PlanOptions plan_options() const;

  Request plain_;  // with the parts that need no parsing
  std::vector<std::string> operands_;
  std::string format_;
  std::string separator_;
  std::string quote_;
  std::string escape_;
  std::string header_row_;
  std::string data_row_;
  std::string footer_rows_;
  bool has_no_header_ = false;
  std::vector<std::string> types_;
  std::vector<std::string> renames_;
  std::vector<std::string> marks_;
  std::vector<std::string> orders_;
  std::vector<std::string> epochs_;
};

}  // namespace tarn::cli::importing
