// The built-in files of a campaign: those that it keeps, and those that its workflow replaces.

#include <algorithm>
#include <array>

#include "hteflow/base/resources.hpp"
#include "hteflow/base/text.hpp"
#include "settings_texts.hpp"

namespace hteflow {
namespace {

// Two values that are stored with a campaign's keys, each a digest by the file's name.
constexpr const char* kKept = "kept_files";
constexpr const char* kFirst = "first_files";

constexpr const char* kKeptFolder = "inputs/builtin";
/// Campaigns of format 1 kept no files. Before one of theirs changes, it is copied below this.
constexpr std::string_view kFormat1 = "db/format1/";

bool decides_results(std::string_view name) {
  constexpr auto kOthers = std::to_array<std::string_view>(
      {"db/migrations/", "db/nequix/", "db/references.json", kFormat1, "templates/ase/",
       "templates/report/", "templates/slurm/", "templates/completion"});
  return std::ranges::none_of(kOthers,
                              [&](std::string_view start) { return name.starts_with(start); });
}

std::optional<std::string_view> compiled_in(const std::string& name) {
  const auto found = resources().find(name);
  return found == resources().end() ? std::nullopt : std::optional(found->second);
}

std::string digest_in(const Json& values, const char* table, const std::string& name) {
  const auto digests = values.find(table);
  return digests == values.end() || digests->is_null() ? "" : digests->value(name, "");
}

}  // namespace

const std::string& Settings::resource(const std::string& name) const {
  const std::string own = digest_in(values_, "files", name);
  const std::string kept = digest_in(values_, kKept, name);
  const fs::path file = own.empty() ? base_ / kKeptFolder / kept : fs::absolute(own, base_);
  const auto read = [&] {
    if (!own.empty()) return read_file(file);
    if (kept.empty()) return std::string(hteflow::resource(name));
    for (const auto text : {compiled_in(name), compiled_in(std::string(kFormat1) + name)})
      if (text && digest(*text) == kept) return std::string(*text);
    return read_file(file);
  };
  const std::string key = own.empty() ? name + kept : file.string();
  const std::scoped_lock lock(texts_->mutex);
  auto found = texts_->known.find(key);
  if (found == texts_->known.end()) found = texts_->known.emplace(key, read()).first;
  return found->second;
}

std::string Settings::first_digest(const std::string& name) const {
  const std::string first = digest_in(values_, kFirst, name);
  return first.empty() ? digest(resource(name)) : first;
}

/// Notes each file that has no digest yet, taking it from below `prefix` if it is there.
void Settings::note_builtin_files(std::string_view prefix) {
  for (const auto& [path, text] : resources()) {
    const std::string name(path);
    if (!decides_results(name)) continue;
    if (digest_in(values_, kKept, name).empty())
      values_[kKept][name] = digest(compiled_in(std::string(prefix) + name).value_or(text));
    const std::string first = first_digest(name);
    values_[kFirst][name] = first;
  }
}

void Settings::restore_campaign(const Json& values) {
  for (const Key& key : keys_)
    if (key.earlier) values_[key.name] = *key.earlier;
  restore(values);
  if (!values.contains(kKept)) return note_builtin_files(kFormat1);
  for (const char* table : {kKept, kFirst}) values_[table] = values.at(table);
}

void Settings::keep_builtin_files(const fs::path& folder) {
  Settings unreplaced = *this;
  unreplaced.values_.erase("files");
  base_ = fs::absolute(folder);
  note_builtin_files("");
  fs::create_directories(folder / kKeptFolder);
  for (const auto& [name, kept] : values_[kKept].items()) {
    const fs::path copy = folder / kKeptFolder / kept.get<std::string>();
    if (!fs::exists(copy)) write_file(copy, unreplaced.resource(name));
  }
}

std::vector<std::string> Settings::outdated_files() const {
  std::vector<std::string> names;
  for (const auto& [path, text] : resources()) {
    const std::string name(path);
    const std::string kept = digest_in(values_, kKept, name);
    if (!kept.empty() && kept != digest(text) && digest_in(values_, "files", name).empty())
      names.push_back(name);
  }
  return names;
}

void Settings::upgrade_files() {
  values_[kKept] = Json::object();
  note_builtin_files("");
}

}  // namespace hteflow
