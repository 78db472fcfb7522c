#include "storage/store.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "base/format.h"
#include "storage/local_file.h"

namespace tarn::storage {

void Digest::add(std::string_view more) {
  bytes += std::ssize(more);
  crc32 = crc32_z(crc32, reinterpret_cast<const Bytef*>(more.begin()), more.size());
}

std::string Store::read_whole(const std::string& location, const Tick& tick) const {
  std::string contents;
  read(location, [&](std::string_view bytes) { contents += bytes; }, tick);
  return contents;
}

Digest Store::digest_of(const std::string& location, const Tick& tick) const {
  Digest digest;
  read(location, [&](std::string_view bytes) { digest.add(bytes); }, tick);
  return digest;
}

void LocalStore::read(const std::string& location, const Consume& consume, const Tick& tick) const {
  LocalFile(location, O_RDONLY | O_NONBLOCK).read([&](std::string_view bytes) {
    tick();
    consume(bytes);
  });
}

void LocalStore::write(const std::string& location, std::string_view bytes,
                       const Tick& /*tick*/) const {
  const LocalFile draft(fmt("{}.{}", location, getpid()), O_WRONLY | O_CREAT | O_TRUNC,
                        S_IRUSR | S_IWUSR | S_IRGRP);
  draft.write(bytes);
  draft.sync();
  if (rename(draft.path().c_str(), location.c_str()) != 0) fail("replace file", location);
  sync_folder(parent_of(location));
}

std::vector<std::string> LocalStore::list(const std::string& folder, const Tick& tick) const {
  require_folder(folder);
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    tick();
    std::error_code unknown;
    names.push_back(entry.path().filename().string() + (entry.is_directory(unknown) ? "/" : ""));
  }
  std::ranges::sort(names);
  return names;
}

void LocalStore::remove(const std::string& location, const Tick& /*tick*/) const {
  if (unlink(location.c_str()) != 0 && errno != ENOENT) fail("remove file", location);
}

}  // namespace tarn::storage
