#pragma once

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/exception.hpp>
#include <boost/filesystem/operations.hpp>
#include <boost/filesystem/path.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace hteflow {

namespace fs = boost::filesystem;

inline constexpr std::size_t kMaxFileBytes = std::size_t{1} << 30;

/// The contents of a plain or packed file. Throws InputError if unreadable or over `max_bytes`.
std::string read_file(const fs::path& path, std::size_t max_bytes = kMaxFileBytes);

/// The last `lines` lines of a plain or packed file; empty if there is no such file.
std::string read_tail(const fs::path& path, std::size_t lines);

/// `durable` also survives a power cut, at the price of an fsync.
enum class Sync { lazy, durable };

/// Replaces a file atomically: readers see the old contents or the new, never a part.
void write_file(const fs::path& path, std::string_view contents, Sync sync = Sync::lazy);

/// Makes a new file that only its owner can read, from its first byte on.
void write_private_file(const fs::path& path, std::string_view contents);

/// The cause of the Failure that a write throws when the disk or the quota is full.
inline constexpr const char* kDiskFull = "disk_full";
bool means_no_space(int error_number);

/// Creates a file with `contents` unless it exists, atomically also on NFS. True if it was created.
bool create_exclusively(const fs::path& path, std::string_view contents);

/// Adds to the end of a file, which is created if need be.
void append_file(const fs::path& path, std::string_view contents, Sync sync = Sync::lazy);

/// Replaces `path` by `path`.gz.
void gzip_file(const fs::path& path);

/// A new folder for its owner alone, which is removed with all that it holds.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent = fs::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// Where downloads are kept: hteflow below XDG_CACHE_HOME, or else ~/.cache. Throws InputError if
/// neither is known.
fs::path cache_folder();

/// True on NFS, Lustre, GPFS and the like, or wherever the disk is not known to be local.
bool on_network_file_system(const fs::path& path);

}  // namespace hteflow
