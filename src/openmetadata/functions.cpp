// The functions of schema openmetadata that SQL cannot express.
#include "pg/call.h"

extern "C" {
#include <common/cryptohash.h>
#include <common/sha1.h>
#include <utils/uuid.h>
}

#include "openmetadata/ddl_notes.h"
#include "openmetadata/scope.h"

namespace tarn::openmetadata {
namespace {

using pg::Call;

// RFC 9562's namespace for URLs.
constexpr std::array<uint8, UUID_LEN> kNamespace{0x6b, 0xa7, 0xb8, 0x11, 0x9d, 0xad, 0x11, 0xd1,
                                                 0x80, 0xb4, 0x00, 0xc0, 0x4f, 0xd4, 0x30, 0xc8};

// The wrapper of every function of the schema: pg/identity.h.
Datum call_catalog(const Call& call) {
  record_noted_versions();
  const InternalScope scope;
  return pg::call_namesake(call);
}

// Takes the lock of COMMENT, and has the relation looked at for a new version.
void touch_entity(const Call& call) {
  const Oid relation = DatumGetObjectId(call.datum(0));
  pg::call(LockRelationOid, relation, ShareUpdateExclusiveLock);
  note_touch(RelationRelationId, relation);
}

Datum uuid_v5(const Call& call) {
  const std::string name = call.text(0);
  return pg::call([&] {
    const char* utf8 = pg_server_to_any(name.c_str(), static_cast<int>(name.size()), PG_UTF8);
    auto* digest = static_cast<uint8*>(palloc(SHA1_DIGEST_LENGTH));
    pg_cryptohash_ctx* hash = pg_cryptohash_create(PG_SHA1);
    if (pg_cryptohash_init(hash) < 0 ||
        pg_cryptohash_update(hash, kNamespace.data(), kNamespace.size()) < 0 ||
        pg_cryptohash_update(hash, reinterpret_cast<const uint8*>(utf8), strlen(utf8)) < 0 ||
        pg_cryptohash_final(hash, digest, SHA1_DIGEST_LENGTH) < 0) {
      elog(ERROR, "could not compute SHA-1: %s", pg_cryptohash_error(hash));
    }
    pg_cryptohash_free(hash);
    digest[6] = (digest[6] & 0x0f) | 0x50;  // the version
    digest[8] = (digest[8] & 0x3f) | 0x80;  // the variant
    return PointerGetDatum(digest);
  });
}

}  // namespace

TARN_SQL_FUNCTION(call_catalog)
TARN_SQL_FUNCTION(touch_entity)
TARN_SQL_FUNCTION(uuid_v5)

}  // namespace tarn::openmetadata
