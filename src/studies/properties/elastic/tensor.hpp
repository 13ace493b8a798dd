#pragma once

#include "hteflow/elastic/protocol.hpp"
#include "hteflow/studies/property.hpp"

namespace hteflow::studies {

/// The elastic tensor and its moduli. The protocol is elastic::measure's for every engine; what
/// differs is how its requests become tasks.
class ElasticTensor : public Property {
 public:
  explicit ElasticTensor(const Means& means);

  bool add(Subject& subject, Json& row, Plan& plan) const final;
  std::string method() const override { return dump(options_); }

 protected:
  /// Whether rows are to be flagged for their settings.
  bool raises_doubts() const { return raises_doubts_; }

  /// One for each cell, or nothing until all are done. `row` gets any columns on how they were
  /// found.
  virtual std::optional<std::vector<elastic::Measurement>> measure(const Subject& subject,
                                                                   const elastic::Options& options,
                                                                   Json& row, Plan& plan) const = 0;

  /// Keeps the runs of an alloy's further cells apart from those of its first.
  class CellPlan : public Plan {
   public:
    CellPlan(Plan& plan, std::size_t cell) : plan_(plan), cell_(cell) {}
    const Json* need(const Task& task) override;

   private:
    Plan& plan_;
    std::size_t cell_;
  };

 private:
  elastic::Options options_for(const Subject& subject) const;

  const chem::Tables& tables_;
  elastic::Options options_;
  bool raises_doubts_;
};

std::unique_ptr<Property> tensor_by_dft(const Means& means);
void describe_tensors(const Settings& settings, const Census& rows, Methods& methods);

}  // namespace hteflow::studies
