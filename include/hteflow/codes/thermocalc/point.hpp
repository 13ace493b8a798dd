#pragma once

#include <optional>
#include <string>

#include "hteflow/calphad/sample.hpp"
#include "hteflow/chem/composition.hpp"
#include "hteflow/codes/thermocalc/transcript.hpp"

namespace hteflow::codes::thermocalc {

/// A record of one of our macros, judged.
struct Point {
  std::optional<calphad::Sample> sample;
  std::string rejection;  ///< why there is no sample
};

/// Whether the record's last value, P, was printed.
bool is_complete(const Record& record);

/// The alloy that a record's X(element) values spell, if they are whole-number ratios.
std::optional<chem::Composition> alloy_of(const Record& record);

/// A point counts only if no error came before it, it is complete, it is of this alloy, and its
/// phases add up to the alloy.
Point judge_point(const Record& record, const chem::Composition& alloy);

}  // namespace hteflow::codes::thermocalc
