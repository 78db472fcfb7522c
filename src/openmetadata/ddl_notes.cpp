#include "openmetadata/ddl_notes.h"

extern "C" {
#include <catalog/objectaccess.h>
#include <catalog/objectaddress.h>
#include <catalog/pg_constraint.h>
#include <catalog/pg_extension.h>
#include <catalog/pg_inherits.h>
#include <catalog/pg_namespace.h>
#include <catalog/pg_rewrite.h>
#include <tcop/utility.h>
}

#include "openmetadata/hooks.h"
#include "openmetadata/versions.h"
#include "pg/identity.h"
#include "pg/shortcuts.h"

namespace tarn::openmetadata {
namespace {

struct Note {
  Touch touch;
  SubTransactionId made_in;
  SubTransactionId recorded_in = InvalidSubTransactionId;
};

std::vector<Note> notes;
size_t recorded = 0;  // the notes before this one
object_access_hook_type next_ddl_access = nullptr;
ProcessUtility_hook_type next_ddl_utility = nullptr;

void roll_back(SubTransactionId subtransaction) {
  while (!notes.empty() && notes.back().made_in >= subtransaction) notes.pop_back();
  recorded = std::min(recorded, notes.size());
  while (recorded > 0 && notes[recorded - 1].recorded_in >= subtransaction) --recorded;
}

void note_access(ObjectAccessType access, Oid catalog, Oid object) {
  switch (catalog) {
    case RelationRelationId:
    case InheritsRelationId:  // it names the child
      note_touch(RelationRelationId, object);
      break;
    case ConstraintRelationId:
      if (access == OAT_DROP) {
        note_touch(RelationRelationId, table_of_constraint(object));
      } else {
        note_touch(catalog, object);  // the system caches may not see it yet
      }
      break;
    case RewriteRelationId:
    case ExtensionRelationId:
      if (access == OAT_POST_CREATE) note_touch(catalog, object);
      break;
    case NamespaceRelationId:
    case TypeRelationId:
      if (access == OAT_POST_ALTER) note_touch(catalog, object);
      break;
    default:
      break;
  }
}

void note_after_access(ObjectAccessType access, Oid catalog, Oid object, int column,
                       void* argument) {
  if (next_ddl_access != nullptr) next_ddl_access(access, catalog, object, column, argument);
  if (access != OAT_POST_CREATE && access != OAT_POST_ALTER && access != OAT_DROP) return;
  pg::entry([&] { note_access(access, catalog, object); });
}

// The statement has locked it.
void note_named_relation(ObjectType type, Node* name) {
  constexpr std::array kTypes{OBJECT_TABLE, OBJECT_VIEW, OBJECT_MATVIEW, OBJECT_FOREIGN_TABLE,
                              OBJECT_COLUMN};
  if (!std::ranges::contains(kTypes, type)) return;
  Relation relation = nullptr;
  const ObjectAddress found = get_object_address(type, name, &relation, AccessShareLock, true);
  if (relation != nullptr) relation_close(relation, NoLock);
  pg::entry([&] { note_touch(RelationRelationId, found.objectId); });
}

// For the statements that the object hook does not report.
void note_after_utility(PlannedStmt* planned, const char* text, bool is_read_only,
                        ProcessUtilityContext context, ParamListInfo parameters,
                        QueryEnvironment* environment, DestReceiver* destination,
                        QueryCompletion* result) {
  // CALL and DO can end the transaction, and free their own statement with it.
  Node* statement = planned->utilityStmt;
  const NodeTag tag = nodeTag(statement);
  next_ddl_utility(planned, text, is_read_only, context, parameters, environment, destination,
                   result);
  if (tag == T_CommentStmt) {
    const auto* comment = castNode(CommentStmt, statement);
    note_named_relation(comment->objtype, comment->object);
  } else if (tag == T_AlterExtensionContentsStmt) {
    const auto* change = castNode(AlterExtensionContentsStmt, statement);
    note_named_relation(change->objtype, change->object);
  }
}

void end_notes(XactEvent event) {
  if (notes.empty()) return;
  if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) {
    pg::entry(record_noted_versions);
  } else {
    roll_back(TopSubTransactionId);
  }
}

void end_subtransaction_notes(SubXactEvent event, SubTransactionId subtransaction,
                              SubTransactionId /*parent*/, void* /*argument*/) {
  if (event == SUBXACT_EVENT_ABORT_SUB) roll_back(subtransaction);
}

}  // namespace

void note_touch(Oid catalog, Oid object) {
  const Touch touch{catalog, object, pg::acting_role()};
  if (notes.size() > recorded && notes.back().touch == touch) return;
  notes.push_back({touch, GetCurrentSubTransactionId()});
}

void record_noted_versions() {
  if (recorded == notes.size()) return;
  std::vector<Touch> touches;
  for (; recorded < notes.size(); ++recorded) {
    touches.push_back(notes[recorded].touch);
    notes[recorded].recorded_in = GetCurrentSubTransactionId();
  }
  record_versions(touches);
}

void install_ddl_hooks() {
  next_ddl_access = std::exchange(object_access_hook, note_after_access);
  next_ddl_utility = pg::chain(ProcessUtility_hook, note_after_utility, standard_ProcessUtility);
  pg::on_transaction(end_notes);
  RegisterSubXactCallback(end_subtransaction_notes, nullptr);
}

}  // namespace tarn::openmetadata
