#pragma once

#include <vector>

#include "hteflow/campaign/workflow.hpp"

namespace hteflow::studies {

campaign::StudyKind alloy_study();
campaign::StudyKind pyrochlore_study();

/// The studies that a workflow can name; the first is the default.
const campaign::Studies& all_studies();

}  // namespace hteflow::studies
