// Tells readers which column a name stands for, in files without field ids.
//
// There is one mapping for all such files, and some readers ignore case. So a name that has meant
// one column can never mean another.
#pragma once

#include <map>
#include <string>

namespace tarn::iceberg {

class NameMapping {
 public:
  using Names = std::map<std::string, int>;  // to field ids

  explicit NameMapping(const std::string& json = {});

  // False, and no change, if one of a file's names is taken.
  [[nodiscard]] bool try_add(const Names& of_one_file);

  // Empty while it has no names.
  [[nodiscard]] std::string json() const;

 private:
  Names names_;
};

}  // namespace tarn::iceberg
