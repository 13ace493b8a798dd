#include "foresight.hpp"

#include <algorithm>
#include <utility>

namespace hteflow::elastic {
namespace {

constexpr std::size_t kKeptModels = 4;

bool identical(const crystal::Structure& a, const crystal::Structure& b) {
  return a.symbols == b.symbols && a.cell == b.cell && a.positions == b.positions;
}

}  // namespace

Foresight::Foresight(crystal::Structure ideal, const Options& options, Relaxer& cheap)
    : ideal_(std::move(ideal)), options_(options), cheap_(&cheap) {}

bool Foresight::is_about(const crystal::Structure& ideal, const Options& options) const {
  return identical(ideal, ideal_) && options == options_;
}

const Measurement& Foresight::measurement() {
  if (!measurement_) measurement_ = measure(ideal_, options_, *cheap_);
  return *measurement_;
}

const crystal::Structure& Foresight::relaxed(Freedom free) {
  if (!relaxed_.contains(free))
    relaxed_[free] = cheap_->relax({"the guide's relaxation", ideal_, free})->frame.structure;
  return relaxed_.at(free);
}

const HarmonicModel& Foresight::model_at(const crystal::Structure& anchor) {
  const auto found = std::ranges::find_if(
      models_, [&](const HarmonicModel& model) { return identical(model.anchor(), anchor); });
  if (found == models_.end()) return models_.emplace_front(anchor, *cheap_);
  models_.splice(models_.begin(), models_, found);
  return models_.front();
}

void Foresight::forget_older_models() {
  while (models_.size() > kKeptModels) models_.pop_back();
}

}  // namespace hteflow::elastic
