#include "statements.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::calphad {
namespace {

constexpr auto kKeywords = std::to_array<std::pair<std::string_view, Keyword>>({
    {"PARAMETER", Keyword::parameter},
    {"FUNCTION", Keyword::function},
    {"PHASE", Keyword::phase},
    {"CONSTITUENTS", Keyword::constituent},
    {"ADD_CONSTITUENTS", Keyword::add_constituent},
    {"ELEMENT", Keyword::element},
    {"SPECIES", Keyword::species},
    {"TYPE_DEFINITION", Keyword::type_definition},
    {"DEFAULT_COMMAND", Keyword::default_command},
    {"DEFINE_SYSTEM_DEFAULT", Keyword::setting},
    {"TEMPERATURE_LIMITS", Keyword::setting},
    {"REFERENCE_FILE", Keyword::setting},
    {"ZERO_VOLUME_SPECIES", Keyword::setting},
    {"ZEROVOLUME_SPECIES", Keyword::setting},
    {"DIFFUSION", Keyword::setting},
    {"DATABASE_INFORMATION", Keyword::prose},
    {"VERSION_DATE", Keyword::prose},
    {"VERSION_DATA", Keyword::prose},
    {"ASSESSED_SYSTEMS", Keyword::prose},
    {"LIST_OF_REFERENCES", Keyword::prose},
    {"ADD_REFERENCES", Keyword::prose},
});

std::string_view first_word(std::string_view text) { return text.substr(0, text.find(' ')); }

std::optional<Keyword> keyword_of(std::string_view word) {
  if (word.size() < 3) return std::nullopt;
  for (const auto& [name, keyword] : kKeywords) {
    if (abbreviates(word, name)) return keyword;
  }
  return std::nullopt;
}

/// Whether a line inside a statement is really the start of the next. The shape after the keyword
/// is checked too, as prose and formulas may begin a line with a word such as PHASE.
bool opens_statement(std::string_view line) {
  const auto keyword = keyword_of(first_word(line));
  if (!keyword) return false;
  const auto words = split_words(line);
  if (words.size() < 3) return *keyword == Keyword::parameter && contains(line, "(");
  switch (*keyword) {
    case Keyword::parameter:
      return contains(words[1], "(") && contains(words[1], ",");
    case Keyword::function:
      return parse_number(words[2]) || words[2].starts_with(',');
    case Keyword::element:
    case Keyword::phase:
      return words.size() > 4 && parse_number(words[3]) && parse_number(words[4]);
    case Keyword::constituent:
      return words[2].starts_with(':');
    case Keyword::type_definition:
    case Keyword::default_command:
      return contains(words[0], "_") || contains(words[0], "-");
    default:
      return false;
  }
}

class Splitter {
 public:
  explicit Splitter(const std::string& source) : source_(source) {}

  void read(std::string_view raw, std::size_t line) {
    std::string text = to_upper(raw.substr(0, raw.find('$')));
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
    bool after_end = false;
    for (std::string_view rest = trim(text); !rest.empty(); after_end = true) {
      const std::size_t end = rest.find('!');
      const std::string_view piece = trim(rest.substr(0, end));
      // Files carry remarks after a '!', which Thermo-Calc never reads.
      if (after_end && !keyword_of(first_word(piece))) return;
      if (after_end && end == std::string_view::npos && !opens_statement(piece)) return;
      if (!piece.empty()) add(piece, line);
      if (end == std::string_view::npos) return;
      open_ = false;
      rest = trim(rest.substr(end + 1));
    }
  }

  std::vector<Statement> finish() {
    if (open_ && statements_.back().keyword != Keyword::prose) {
      throw InputError(Location{source_, statements_.back().line},
                       "missing '!': the file ends inside this statement");
    }
    return std::move(statements_);
  }

 private:
  void add(std::string_view piece, std::size_t line) {
    if (open_) {
      if (opens_statement(piece)) {
        throw InputError(Location{source_, statements_.back().line},
                         "missing '!' at the end of this statement; the next starts on line {}",
                         line);
      }
      statements_.back().body.append(" ").append(piece);
      return;
    }
    const std::string_view word = first_word(piece);
    const auto keyword = keyword_of(word);
    if (!keyword) {
      throw InputError(Location{source_, line},
                       "'{}' is not a TDB keyword; a comment must start with '$'",
                       word.substr(0, 40));
    }
    statements_.push_back({*keyword, std::string(piece.substr(word.size())), line});
    open_ = true;
  }

  const std::string& source_;
  std::vector<Statement> statements_;
  bool open_ = false;
};

}  // namespace

std::vector<Statement> split_statements(std::string_view text, const std::string& source) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw InputError(Location{source}, "the file is in UTF-16; save it as UTF-8");
  }
  Splitter splitter(source);
  std::size_t number = 0;
  for (const std::string_view line : split_lines(text)) splitter.read(line, ++number);
  return splitter.finish();
}

bool abbreviates(std::string_view word, std::string_view full) {
  std::size_t at = 0;
  for (const char c : word) {
    if (c == '_' || c == '-') {
      at = full.find('_', at);
      if (at == std::string_view::npos) return false;
    } else if (at == full.size() || full[at] != c) {
      return false;
    }
    ++at;
  }
  return !word.empty();
}

}  // namespace hteflow::calphad
