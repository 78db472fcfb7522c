// What one snapshot sees of a table, on its way from the catalog server to a node.
//
// Both ends of a connection remember each table's files as they were last listed, under one token.
// While their tokens agree, only the files that are new since then travel.
#pragma once

#include "node/description.h"
#include "node/estimates.h"
#include "table/contents.h"

namespace tarn::node {

// On the catalog server. `token` is the node's.
[[nodiscard]] std::string encode_listing(Relation table, const Contents& contents,
                                         const std::string& token);

struct Listing {
  ColumnDescriptions columns;
  ColumnEstimates estimates;
  Contents contents;
  int64_t rows = 0;  // an estimate
};

// On a node, for one connection.
class ListingDecoder {
 public:
  [[nodiscard]] std::string token_of(const std::string& table_id);
  [[nodiscard]] Listing decode(const std::string& table_id, std::string_view bytes);

 private:
  struct Known {
    std::string token;
    std::shared_ptr<const FileSet> files = std::make_shared<FileSet>();
  };

  std::map<std::string, Known> known_;
};

}  // namespace tarn::node
