#include "hteflow/studies/studies.hpp"

namespace hteflow::studies {

campaign::StudyKind pyrochlore_study() {
  return {"pyrochlores", {}, [](const Settings&) -> std::unique_ptr<campaign::Study> {
            throw InputError("this build has no pyrochlore study");
          }};
}

}  // namespace hteflow::studies
