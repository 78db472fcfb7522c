// Reads all values of one column of one file, under each notation that it could have.
#pragma once

#include "import/plan/evidence.h"
#include "import/values/converter.h"

namespace tarn::cli::importing {

// The ways of reading a column that exclude each other, and how its values bear on them.
template <typename Choice, size_t kCount>
struct Question {
  struct Candidate {
    int64_t misfits = 0;
    std::optional<Example> first_misfit;
  };

  std::array<Candidate, kCount> candidates;
  bool matters = false;  // to some value
  // The first value that has two meanings.
  std::optional<Example> doubt;

  [[nodiscard]] Candidate& operator[](Choice choice) { return candidates[size_t(choice)]; }
  [[nodiscard]] const Candidate& operator[](Choice choice) const {
    return candidates[size_t(choice)];
  }

  // Those that leave the fewest values unread.
  [[nodiscard]] std::vector<Choice> best() const {
    const int64_t fewest = std::ranges::min(candidates, {}, &Candidate::misfits).misfits;
    std::vector<Choice> choices;
    for (size_t i = 0; i < kCount; ++i) {
      if (candidates[i].misfits == fewest) choices.push_back(static_cast<Choice>(i));
    }
    return choices;
  }
};

class Profile {
 public:
  Profile(size_t file, Nulls nulls) : file_(file), nulls_(nulls) {}

  void add(const Cell& cell, int64_t line);

  [[nodiscard]] bool has_values() const { return has_values_; }
  [[nodiscard]] bool has_bare_cells() const { return has_bare_cells_; }
  [[nodiscard]] bool has_needless_quotes() const { return has_needless_quotes_; }
  [[nodiscard]] std::string_view currency() const { return currency_; }
  [[nodiscard]] const Question<DecimalMark, 2>& marks() const { return marks_; }
  [[nodiscard]] const Question<DateOrder, 3>& orders() const { return orders_; }
  // Of the first date that needs an order.
  [[nodiscard]] char date_separator() const { return date_separator_; }

  // Values that the mark or the order cannot read make a misfit, unless the user chose them.
  struct Choices {
    DecimalMark mark;
    bool is_mark_given;
    std::optional<DateOrder> order;
    bool is_order_given;
  };
  [[nodiscard]] Evidence evidence(const Choices& choices) const;

 private:
  [[nodiscard]] Example example() const { return {file_, line_, excerpt(text_)}; }
  void keep(std::optional<Example>& first) const {
    if (!first) first = example();
  }
  void count(ValueKind kind);
  bool add_number(Origin origin);
  bool add_moment();
  bool add_order(const Moment& moment);
  bool add_boolean();

  size_t file_;
  Nulls nulls_;
  Evidence evidence_;
  std::array<NumberShape, 2> shapes_;  // by mark, of the numbers that depend on it
  Question<DecimalMark, 2> marks_;
  Question<DateOrder, 3> orders_;
  std::string_view currency_;
  char date_separator_ = 0;
  bool has_values_ = false;
  bool has_bare_cells_ = false;
  bool has_needless_quotes_ = false;
  int64_t text_lead_ = 0;  // over all other kinds

  // The value being added:
  std::string_view text_;
  int64_t line_ = 0;
};

}  // namespace tarn::cli::importing
