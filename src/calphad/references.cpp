// The list of references: KEY 'text' KEY 'text' ...

#include "hteflow/base/text.hpp"
#include "statements.hpp"

namespace hteflow::calphad {
namespace {

Reference::Kind kind_of_reference(std::string_view text) {
  const std::string start = to_upper(text.substr(0, text.find(' ')));
  if (start == "ESTIMATE:") return Reference::Kind::estimate;
  return start == "NOTE:" ? Reference::Kind::note : Reference::Kind::source;
}

}  // namespace

void read_references(Tdb& tdb, const Statement& statement) {
  // Only a quote at the edge of a word opens or closes a text, so O'Brien may stand in one.
  std::string_view key;
  std::string text;
  for (const std::string_view word : split_words(statement.written)) {
    if (text.empty() && !word.starts_with('\'')) {
      key = word;
      continue;
    }
    text.append(word).append(" ");
    if (text.size() < 3 || !word.ends_with('\'')) continue;
    const std::string_view quoted = trim(std::string_view(text).substr(1, text.size() - 3));
    tdb.references.push_back({to_upper(key), std::string(quoted), kind_of_reference(quoted)});
    text.clear();
  }
}

}  // namespace hteflow::calphad
