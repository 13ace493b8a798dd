#pragma once

#include <map>
#include <string>
#include <string_view>

namespace hteflow {

/// Replaces each {{name}} in `text`; values are not scanned again. A name without a value is an
/// InputError that gives `source` and the line.
std::string render_template(std::string_view text, const std::map<std::string, std::string>& values,
                            const std::string& source);

}  // namespace hteflow
