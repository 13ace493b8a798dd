#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hteflow/base/settings.hpp"
#include "hteflow/campaign/study.hpp"
#include "hteflow/studies/methods.hpp"

namespace hteflow::studies {

using campaign::Check;
using campaign::Forecast;
using campaign::Given;
using campaign::Plan;
using campaign::Task;
using campaign::TaskContext;

/// What an engine is asked to compute in one campaign.
struct Scope {
  /// Of all candidates, sorted. A function, as jobs do not need them and a long list is slow to
  /// read.
  std::function<std::vector<std::string>()> elements;
  bool oxides = false;
};

/// A program, ours or another's, that answers the tasks it puts into a plan. It is an instance
/// with settings of its own, so a campaign can hold several. Every job constructs its engines, so
/// that must be cheap.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Throws InputError, at `submit`, for a setting or an element that the engine cannot do.
  virtual void validate() const = 0;
  /// Throws InputError if a file is missing that real runs need and a dry run does not.
  virtual void require_files() const {}
  /// One line that names the method and every setting that decides its numbers.
  virtual std::string provenance() const = 0;
  /// For Study::library.
  virtual std::map<std::string, std::string> library() const { return {}; }
  virtual Json run(const Task& task, TaskContext& context) const = 0;
  /// For `doctor`: are its programs and files there, and do they work?
  virtual std::vector<Check> check(const fs::path& scratch) const = 0;
};

/// A check that passes with what `test` returns, or fails with what it throws.
template <class Test>
Check attempt_check(const std::string& name, const Test& test) {
  try {
    return {name, true, test()};
  } catch (const Error& error) {
    return {name, false, error.what()};
  }
}

/// How an engine is named to people, and credited.
struct Credit {
  std::string label;  ///< for a legend, as in "DFT (VASP)"
  std::string title;  ///< for a sentence, as in "density functional theory in VASP"
  std::vector<std::string> citations;  ///< keys of db/references.json
  Describe describe;  ///< any further sentences on the rows that it computed in this campaign
};

/// An entry in the list of engines that a workflow can name.
template <class Interface>
struct EngineKind {
  std::string name;
  Keys keys;  ///< its own workflow keys, which start with its name
  /// The settings outlive the engine.
  std::function<std::unique_ptr<Interface>(const Settings&, const Scope&)> make;
  Credit credit;
  /// As campaign::StudyKind::complete.
  std::function<void(Settings&)> complete;
};

}  // namespace hteflow::studies
