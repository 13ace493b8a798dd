// Reads and writes Settings as YAML.

#include <yaml-cpp/yaml.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "hteflow/base/resources.hpp"
#include "hteflow/base/settings.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow {
namespace {

YAML::Node parse_yaml(std::string_view yaml, const std::string& source) {
  // yaml-cpp takes a lone CR for a blank, and would read a file of such lines as one comment.
  std::string text(yaml);
  if (!contains(text, "\n")) std::ranges::replace(text, '\r', '\n');
  // Text pasted from a web page has no-break spaces, which YAML takes for letters.
  boost::replace_all(text, "\u00a0", " ");
  try {
    auto documents = YAML::LoadAll(text);
    std::erase_if(documents, [](const YAML::Node& node) { return node.IsNull(); });
    if (documents.size() > 1) {
      const auto line = static_cast<std::size_t>(documents[1].Mark().line) + 1;
      throw InputError(Location{source, line}, "a workflow is one YAML document; this is a second");
    }
    return documents.empty() ? YAML::Node() : documents.front();
  } catch (const YAML::Exception& error) {
    const auto line = static_cast<std::size_t>(std::max(error.mark.line, 0)) + 1;
    const char* advice = contains(text, "\n\t") ? "; indent with spaces, not tabs" : "";
    if (contains(text, "```")) advice = "; remove the lines with ```";
    throw InputError(Location{source, line}, "not valid YAML: {}{}", error.msg, advice);
  }
}

/// What YAML takes a word without quotation marks for.
Json typed_scalar(const std::string& text) {
  const std::string word = to_lower(text);
  if (word == "true" || word == "false") return word == "true";
  if (const auto whole = parse_integer(text)) return *whole;
  if (const auto number = parse_number(text)) return *number;
  return text;
}

/// With `typed`, a text stays one when it is read again, even if it looks like a number.
void emit_value(YAML::Emitter& out, const Json& value, bool typed) {
  if (value.is_array()) {
    out << YAML::Flow << YAML::BeginSeq;
    for (const Json& item : value) emit_value(out, item, typed);
    out << YAML::EndSeq;
  } else if (value.is_object()) {
    out << YAML::Flow << YAML::BeginMap;
    for (const auto& item : value.items()) emit_value(out << item.key(), item.value(), typed);
    out << YAML::EndMap;
  } else {
    if (typed && value.is_string()) out << YAML::DoubleQuoted;
    out << (value.is_string() ? value.get<std::string>() : dump(value));
  }
}

}  // namespace

/// Checks YAML nodes against the keys and stores their values.
class SettingsReader {
 public:
  SettingsReader(Settings& settings, std::string source, fs::path base, bool has_lines)
      : settings_(settings),
        source_(std::move(source)),
        base_(std::move(base)),
        has_lines_(has_lines) {}

  void read_section(const YAML::Node& section, const std::string& prefix) {
    if (section.IsNull()) return;
    if (!section.IsMap()) {
      throw InputError(at(section), "expected lines of the form 'key: value'{}",
                       prefix.empty() ? "" : " under " + prefix.substr(0, prefix.size() - 1));
    }
    for (const auto& entry : section) {
      const Location where = at(entry.first);
      const std::string name = prefix + entry.first.Scalar();
      const auto [earlier, is_new] = seen_.emplace(to_lower(name), where.line);
      if (!is_new) throw InputError(where, "'{}' is already set on line {}", name, earlier->second);
      read(name, entry.second, where);
    }
  }

  void read(const std::string& name, const YAML::Node& node, const Location& where) {
    if (const Key* key = settings_.find(name)) {
      settings_.origins_[key->name] = where;
      settings_.values_[key->name] = convert(*key, node);
      return;
    }
    const std::string prefix = to_lower(name) + '.';
    std::set<std::string> known;
    for (const Key& key : settings_.keys_) {
      if (key.name.starts_with(prefix)) return read_section(node, prefix);
      if (is_map(key) && prefix.starts_with(key.name + '.')) {
        settings_.origins_[key.name] = where;
        put_entry(key, settings_.values_[key.name], name.substr(key.name.size() + 1), node);
        return;
      }
      known.insert(key.name);
      known.insert(key.name.substr(0, key.name.find('.')));
    }
    // A key that is right but for its section is the likeliest meaning.
    const std::string leaf = '.' + to_lower(split(name, '.').back());
    std::vector<std::string> names;
    std::ranges::copy_if(known, std::back_inserter(names),
                         [&](const std::string& other) { return other.ends_with(leaf); });
    std::string hint = names.empty() ? did_you_mean(name, {known.begin(), known.end()})
                                     : fmt::format("; did you mean '{}'?", join(names, "' or '"));
    if (hint.empty()) hint = "; `hteflow init` writes a workflow with every key";
    throw InputError(where, "unknown key '{}'{}", name, hint);
  }

 private:
  using Type = Key::Type;
  static constexpr int kMostDataValues = 2000;

  static bool is_map(const Key& key) {
    return key.type == Type::map || key.type == Type::data || key.type == Type::files;
  }

  Location at(const YAML::Node& node) const {
    return {source_, has_lines_ ? static_cast<std::size_t>(node.Mark().line) + 1 : 0};
  }

  Json convert(const Key& key, const YAML::Node& node) const {
    if (node.IsNull()) {
      if (!key.fallback.empty()) settings_.reject(key.name, "needs a value");
      return key.fallback;
    }
    if (is_map(key)) return convert_map(key, node);
    if (key.type != Type::list && key.type != Type::numbers) return convert_scalar(key, node);
    if (!node.IsSequence()) return Json::array({convert_scalar(key, node)});
    Json items = Json::array();
    for (const auto& item : node) items.push_back(convert_scalar(key, item));
    return items;
  }

  Json convert_map(const Key& key, const YAML::Node& node) const {
    Json entries = Json::object();
    if (key.type == Type::files && key.name != "files" && !node.IsMap()) {
      if (node.IsScalar()) entries[node.Scalar()] = convert_scalar(key, node);
      for (const auto& item : node) entries[item.Scalar()] = convert_scalar(key, item);
      return entries;
    }
    if (!node.IsMap()) settings_.reject(key.name, "expected lines of the form 'name: value'");
    std::set<std::string> names;
    for (const auto& entry : node) {
      const std::string name = entry.first.Scalar();
      if (!names.insert(to_lower(name)).second) {
        throw InputError(at(entry.first), "'{}.{}' is set twice", key.name, name);
      }
      put_entry(key, entries, name, entry.second);
      if (!entry.second.IsNull()) continue;
      if (key.type != Type::data) settings_.reject(key.name, name + " needs a value");
      entries[name] = nullptr;
    }
    return entries;
  }

  /// Sets one entry of a map, or removes it for a null.
  void put_entry(const Key& key, Json& entries, const std::string& name,
                 const YAML::Node& node) const {
    if (key.name == "files" && !resources().contains(name)) {
      std::vector<std::string> names;
      for (const auto& file : resources()) names.emplace_back(file.first);
      settings_.reject(key.name, "no built-in file is called " + name + did_you_mean(name, names));
    }
    if (entries.is_null()) entries = Json::object();
    for (auto it = entries.begin(); it != entries.end();) {
      it = to_lower(it.key()) == to_lower(name) ? entries.erase(it) : std::next(it);
    }
    if (node.IsNull()) return;
    int room = kMostDataValues;
    entries[name] =
        key.type == Type::data ? convert_data(key, node, room) : convert_scalar(key, node);
  }

  /// An alias can repeat its anchor without end, so the values are counted.
  Json convert_data(const Key& key, const YAML::Node& node, int& room) const {
    if (--room < 0)
      settings_.reject(key.name, fmt::format("an entry holds over {} values", kMostDataValues));
    if (node.IsNull()) return nullptr;
    if (node.IsScalar())
      return node.Tag() == "!" ? Json(node.Scalar()) : typed_scalar(node.Scalar());
    Json items = node.IsMap() ? Json::object() : Json::array();
    for (const auto& item : node) {
      if (node.IsMap()) {
        items[item.first.Scalar()] = convert_data(key, item.second, room);
      } else {
        items.push_back(convert_data(key, item, room));
      }
    }
    return items;
  }

  Json convert_scalar(const Key& key, const YAML::Node& node) const {
    if (!node.IsScalar()) settings_.reject(key.name, "expected a single value here");
    const std::string& text = node.Scalar();
    switch (key.type) {
      case Type::flag: {
        bool flag = false;
        if (!YAML::convert<bool>::decode(node, flag)) expected(key, "true or false", text);
        return flag;
      }
      case Type::integer:
        return in_range(key, parse_integer(text), "a whole number", text);
      case Type::number:
      case Type::numbers:
        return in_range(key, parse_number(text), "a number", text);
      case Type::file:
      case Type::files:
      case Type::path:
        return resolve(key, text);
      default:
        return choose(key, text);
    }
  }

  template <class Number>
  Json in_range(const Key& key, std::optional<Number> value, const char* what,
                const std::string& text) const {
    if (!value) expected(key, what, text);
    if (*value < key.min) expected(key, fmt::format("at least {}", key.min), text);
    if (*value > key.max) expected(key, fmt::format("at most {}", key.max), text);
    return *value;
  }

  Json choose(const Key& key, const std::string& text) const {
    if (key.choices.empty()) return text;
    for (const std::string& choice : key.choices) {
      if (to_lower(choice) == to_lower(text)) return choice;
    }
    expected(key, "one of " + join(key.choices, ", "), text);
  }

  Json resolve(const Key& key, const std::string& text) const {
    const char* home = std::getenv("HOME");
    const fs::path path =
        fs::absolute(text.starts_with("~/") && home ? home + text.substr(1) : text, base_);
    if (key.type != Type::path && !fs::is_regular_file(path)) {
      settings_.reject(key.name, "there is no file " + path.string());
    }
    return fs::weakly_canonical(path).string();
  }

  [[noreturn]] void expected(const Key& key, const std::string& what,
                             const std::string& found) const {
    settings_.reject(key.name, fmt::format("expected {}, found '{}'", what, found));
  }

  Settings& settings_;
  std::string source_;
  fs::path base_;
  bool has_lines_;
  std::map<std::string, std::size_t> seen_;
};

void Settings::load_yaml(std::string_view yaml, const std::string& source) {
  SettingsReader(*this, source, base_, true).read_section(parse_yaml(yaml, source), "");
}

void Settings::set(std::string_view assignment) {
  const auto equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError("--set: expected KEY=VALUE, found '{}'", assignment);
  }
  const std::string name(trim(assignment.substr(0, equals)));
  const std::string value(trim(assignment.substr(equals + 1)));
  // Plain text is taken as it is, so that "#" and ": " need no quotation marks.
  const bool is_yaml = value.empty() || value == "null" || contains("[{\"'", value.substr(0, 1));
  SettingsReader(*this, "--set", fs::current_path(), false)
      .read(name, is_yaml ? parse_yaml(value, "--set") : YAML::Node(value), {"--set"});
}

std::string Settings::to_yaml() const {
  std::vector<std::pair<std::string, std::string>> sections;
  for (const Key& key : keys_) {
    const auto dot = key.name.find('.');
    const std::string name = key.name.substr(0, dot);
    auto section = std::ranges::find(sections, name, [](const auto& s) { return s.first; });
    const bool nested = dot != std::string::npos;
    if (section == sections.end()) {
      section = sections.insert(section, {name, nested ? name + ":\n" : ""});
    }
    YAML::Emitter out;
    if (has(key.name)) emit_value(out, value(key.name), key.type == Key::Type::data);
    const std::string choices = key.choices.empty() ? "" : ": " + join(key.choices, ", ");
    section->second += fmt::format("{0}# {1}{2}\n{0}{3}{4}:{5}{6}\n", nested ? "  " : "", key.help,
                                   choices, has(key.name) ? "" : "# ", key.name.substr(dot + 1),
                                   has(key.name) ? " " : "", out.c_str());
  }
  std::string yaml;
  for (const auto& section : sections) yaml += (yaml.empty() ? "" : "\n") + section.second;
  return yaml;
}

std::optional<std::string> peek_yaml(std::string_view yaml, const std::string& source,
                                     const std::string& name) {
  const YAML::Node document = parse_yaml(yaml, source);
  if (!document.IsMap()) return std::nullopt;
  for (const auto& entry : document) {
    if (to_lower(entry.first.Scalar()) == name && entry.second.IsScalar()) {
      return entry.second.Scalar();
    }
  }
  return std::nullopt;
}

}  // namespace hteflow
