#include "native_potential.hpp"

#include <algorithm>

#include "hteflow/base/text.hpp"

namespace hteflow::studies {
namespace {

class NativeEngine final : public PotentialEngine {
 public:
  NativeEngine(NativePotential source, const Settings& settings, Scope scope)
      : PotentialEngine(source.traits, settings),
        source_(std::move(source)),
        scope_(std::move(scope)),
        contents_(source_.read),
        digest_([this] { return hteflow::digest(*contents_); }),
        potential_([this] { return source_.parse(*contents_); }) {}

  void validate() const override {
    if (scope_.oxides && source_.only_bcc_metals)
      throw InputError("the potential {} is for metals only", name());
    (*potential_)->require(scope_.elements());
  }

  std::string objection(const std::vector<std::string>& elements, bool bcc) const override {
    if (source_.only_bcc_metals && !bcc) return "the potential is fitted to bcc alone";
    for (const std::string& element : elements)
      if (std::ranges::count((*potential_)->elements(), element) == 0)
        return "the potential lacks " + element;
    return "";
  }

  std::vector<Check> check(const fs::path& /*scratch*/) const override {
    return {attempt_check("potential", [this] {
      validate();
      return provenance();
    })};
  }

  std::string name() const override { return source_.name; }
  std::shared_ptr<const atomistic::Potential> potential(
      const TaskContext& /*context*/) const override {
    return *potential_;
  }

 private:
  const std::string& digest() const override { return *digest_; }
  std::string description() const override {
    return fmt::format("{} {} (parameters {:.8})", source_.sort, name(), *digest_);
  }

  NativePotential source_;
  Scope scope_;
  OnFirstUse<std::string> contents_;
  OnFirstUse<std::string> digest_;
  OnFirstUse<std::shared_ptr<const atomistic::Potential>> potential_;
};

}  // namespace

std::unique_ptr<ForceEngine> make_native_engine(NativePotential source, const Settings& settings,
                                                Scope scope) {
  return std::make_unique<NativeEngine>(std::move(source), settings, std::move(scope));
}

}  // namespace hteflow::studies
