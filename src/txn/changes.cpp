#include "txn/changes.h"

namespace tarn::txn {
namespace {

struct Note {
  Change change;
  Oid object;
  SubTransactionId subtransaction;

  bool operator==(const Note&) const = default;
};

std::vector<Note> notes;

}  // namespace

void note(Change change, Oid object) {
  const Note added{change, object, GetCurrentSubTransactionId()};
  if (notes.empty() || notes.back() != added) notes.push_back(added);
}

std::vector<Oid> noted(Change change) {
  std::vector<Oid> objects;
  std::set<Oid> seen;
  for (const Note& each : notes) {
    if (each.change == change && seen.insert(each.object).second) objects.push_back(each.object);
  }
  return objects;
}

void forget_changes(SubTransactionId from) noexcept {
  while (!notes.empty() && notes.back().subtransaction >= from) notes.pop_back();
}

}  // namespace tarn::txn
