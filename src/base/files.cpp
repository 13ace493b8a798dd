#include "hteflow/base/files.hpp"

#include <fcntl.h>
#include <sys/statfs.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "descriptor.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/base/unpacker.hpp"

namespace hteflow {
namespace {

constexpr std::size_t kChunk = std::size_t{1} << 16;

[[noreturn]] void cannot_write(const fs::path& path) {
  const std::error_code cause(errno, std::generic_category());
  if (means_no_space(cause.value()))
    throw Failure(kDiskFull, "cannot write {}: {}", path.string(), cause.message());
  throw Error("cannot write {}: {}", path.string(), cause.message());
}

bool write_to(const fs::path& path, int flags, std::string_view contents, Sync sync,
              mode_t mode = 0666) {
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode));
  if (file.get() < 0) return false;
  while (!contents.empty()) {
    const auto written = ::write(file.get(), contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return false;
    contents.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return (sync == Sync::lazy || ::fsync(file.get()) == 0) && file.close();
}

/// A unique name beside a file, at which nothing is left behind.
class Sibling {
 public:
  explicit Sibling(const fs::path& of)
      : path_(of.parent_path() / fs::unique_path(".%%%%%%%%%%%%.tmp")) {}
  Sibling(const Sibling&) = delete;
  Sibling& operator=(const Sibling&) = delete;
  ~Sibling() { ::unlink(path_.c_str()); }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  return Unpacker(path).rest(max_bytes);
}

std::string read_tail(const fs::path& path, std::size_t lines) {
  if (!fs::is_regular_file(path)) return {};
  Unpacker reader(path);
  std::string end;
  std::array<char, kChunk> chunk;
  while (const std::size_t count = reader.read(chunk.data(), chunk.size())) {
    if (end.size() > kChunk) end.erase(0, end.size() - kChunk);
    end.append(chunk.data(), count);
  }
  const auto all = split_lines(end);
  const auto kept = static_cast<std::ptrdiff_t>(std::min(lines, all.size()));
  return join({all.end() - kept, all.end()}, "\n");
}

void write_file(const fs::path& path, std::string_view contents, Sync sync) {
  // Renaming over /dev/stdout or a pipe would replace it.
  boost::system::error_code unreadable;
  if (fs::is_other(fs::status(path, unreadable))) return append_file(path, contents);
  const fs::path target = fs::is_symlink(path, unreadable) ? fs::weakly_canonical(path) : path;
  const Sibling draft(target);
  if (!write_to(draft.path(), O_EXCL, contents, sync)) cannot_write(path);
  if (::rename(draft.path().c_str(), target.c_str()) != 0) cannot_write(path);
}

void write_private_file(const fs::path& path, std::string_view contents) {
  if (!write_to(path, O_EXCL, contents, Sync::lazy, 0600)) cannot_write(path);
}

bool means_no_space(int error_number) {
  return error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG;
}

bool create_exclusively(const fs::path& path, std::string_view contents) {
  const Sibling draft(path);
  if (!write_to(draft.path(), O_EXCL, contents, Sync::lazy)) cannot_write(path);
  if (::link(draft.path().c_str(), path.c_str()) == 0) return true;
  if (errno != EEXIST) cannot_write(path);
  // NFS may make the link, lose the reply, and refuse the repeated request.
  return fs::hard_link_count(draft.path()) == 2;
}

void append_file(const fs::path& path, std::string_view contents, Sync sync) {
  if (!write_to(path, O_APPEND, contents, sync)) cannot_write(path);
}

void gzip_file(const fs::path& path) {
  const fs::path target = path.string() + ".gz";
  const Sibling draft(target);
  Unpacker reader(path);
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> out(gzopen(draft.path().c_str(), "wbe"), gzclose);
  if (!out) cannot_write(target);
  std::array<char, kChunk> chunk;
  while (const std::size_t count = reader.read(chunk.data(), chunk.size())) {
    if (gzwrite(out.get(), chunk.data(), count) == 0) cannot_write(target);
  }
  if (gzclose(out.release()) != Z_OK) cannot_write(target);
  fs::rename(draft.path(), target);
  fs::remove(path);
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string name = fs::absolute(parent / ".hteflow-XXXXXX").string();
  if (!::mkdtemp(name.data())) cannot_write(parent);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  boost::system::error_code left_behind;
  fs::remove_all(path_, left_behind);
}

fs::path cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && *cache == '/')
    return fs::path(cache) / "hteflow";
  if (const char* home = std::getenv("HOME"); home && *home != '\0')
    return fs::absolute(home) / ".cache/hteflow";
  throw InputError("set HOME or XDG_CACHE_HOME: downloads are kept there");
}

bool on_network_file_system(const fs::path& path) {
  // ext2-4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS, by the magic numbers of statfs(2).
  constexpr std::array<unsigned long, 7> kLocal = {0xEF53,     0x58465342, 0x9123683E, 0x01021994,
                                                   0x794C7630, 0x2FC12FC1, 0xF2F52010};
  struct statfs info{};
  return ::statfs(path.c_str(), &info) != 0 ||
         std::ranges::find(kLocal, static_cast<unsigned long>(info.f_type)) == kLocal.end();
}

}  // namespace hteflow
