#pragma once

#include "hteflow/base/json.hpp"

namespace hteflow::report {

/// {`text`, `references`}: a paragraph for a paper, of what has been done so far and no more.
/// `sources` is from Sources::summary, and `models` are the scores of the last stage.
Json methods_paragraph(const Json& status, const Json& settings, const Json& sources,
                       const Json& models);

}  // namespace hteflow::report
