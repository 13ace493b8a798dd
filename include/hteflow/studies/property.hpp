#pragma once

#include "hteflow/chem/composition.hpp"
#include "hteflow/chem/tables.hpp"
#include "hteflow/crystal/sqs.hpp"
#include "hteflow/crystal/symmetry.hpp"
#include "hteflow/studies/force_engine.hpp"

namespace hteflow::studies {

/// An alloy on its way through the properties, with what earlier ones have found.
struct Subject {
  const chem::Composition& alloy;
  /// That of the solid solution; none for a structure of the user's own.
  std::optional<crystal::Lattice> lattice;
  /// Its ideal cells. There are none without an engine, or where a model has predicted the next
  /// two.
  std::vector<crystal::Structure> cells;
  std::optional<double> volume_A3;  ///< of an atom
  std::optional<chem::CubicConstants> constants;

  bool is_bcc() const {
    return lattice ? lattice == crystal::Lattice::bcc : crystal::is_bcc(cells.front());
  }
};

/// Something to know about an alloy. It declares its columns beside the code that computes them.
class Property {
 public:
  virtual ~Property() = default;

  /// Adds its columns to `row`. False until the tasks that it asks for are done.
  virtual bool add(Subject& subject, Json& row, Plan& plan) const = 0;
  /// What one cell of these atoms costs it.
  virtual Forecast forecast(const std::vector<std::string>& /*symbols*/, bool /*bcc*/) const {
    return {};
  }
  /// Throws InputError, at `submit`, if something is missing that it needs for such cells.
  virtual void validate(const std::vector<std::string>& /*elements*/, bool /*bcc*/) const {}
  /// Every setting of its own that decides what an engine computes for it; empty if none does.
  virtual std::string method() const { return ""; }

  /// For a property with tasks of its own.
  virtual bool performs(const Task& /*task*/) const { return false; }
  virtual Json run(const Task& /*task*/, TaskContext& /*context*/) const { return nullptr; }
};

/// What a property is made from. All outlive it, and every job makes it, so that must be cheap.
struct Means {
  const Settings& settings;
  const chem::Tables& tables;
  const ForceEngine* engine = nullptr;  ///< null where the workflow says `none`
};

struct PropertyKind {
  Keys keys;
  /// Null if the settings do not call for the property.
  std::function<std::unique_ptr<Property>(const Means&)> make;
  /// Its sentences on the rows of one engine, which need not have its columns; may be empty.
  Describe describe;
};

/// In the order in which they are computed.
const std::vector<PropertyKind>& properties();

}  // namespace hteflow::studies
