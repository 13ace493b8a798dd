#include "../learning.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/learn/search.hpp"

namespace hteflow::cli {
namespace {

class SearchFeatures : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    source_.declare(arguments);
    arguments.required("--target", &options_.target, "The column to learn");
    arguments.required("--features", &features_, "The columns to choose among, as A,B,C");
    arguments.optional("--max-features", &options_.max_features, "The largest subset (all)");
    arguments.optional("--splits", &options_.splits, "Random splits to average over (100)");
    arguments.optional("--test-fraction", &options_.test_fraction, "Held out in each split (0.1)");
    declare_filter(arguments, options_.filter);
    arguments.optional("--seed", &options_.seed, "Of the splits (0)");
    arguments.optional("--threads", &options_.threads, "Results do not depend on it (all cores)");
    arguments.optional("--plot-data", &plot_file_,
                       "Write parity and contour data to this JSON file");
    arguments.optional("-o,--output", &model_file_, "Write the model of the chosen subset");
  }

  int run(Output& output) override {
    check_output(model_file_, source_.path);
    check_output(plot_file_, source_.path);
    options_.features = name_list(features_);
    learn::Wanted wanted{learn::named_features(options_.features)};
    wanted.numbers.push_back(options_.target);
    const std::vector<Json> rows = source_.load(wanted);
    options_.progress = show_progress("fits");
    const learn::FeatureSearch search = learn::search_features(rows, options_);
    options_.progress = nullptr;

    if (!model_file_.empty()) write_file(model_file_, search.model_file);
    if (!plot_file_.empty()) write_file(plot_file_, dump(search.result) + "\n");
    const std::vector<Json> subsets(search.result["subsets"].begin(),
                                    search.result["subsets"].end());
    const int decimals = decimals_for(subsets, "rmse");
    output.records(subsets, {{"rmse", decimals},
                             {"rmse_error", decimals},
                             {"train_rmse", decimals},
                             {"chosen"},
                             {"features"}});
    for (const std::string& note : search.notes) Output::note(note);
    Output::note(fmt::format("the fewest features within error of the best, over {}: {}",
                             learn::text_in(search.result, "protocol"),
                             join(search.result["chosen"].get<std::vector<std::string>>(), ", ")));
    return 0;
  }

 private:
  RowSource source_;
  learn::SearchOptions options_{.threads = 0};
  std::vector<std::string> features_;
  std::string plot_file_;
  std::string model_file_;
};

const Registered<SearchFeatures> kSearchFeatures("search-features", Group::learning,
                                                 "Find the fewest features that predict a column");

}  // namespace
}  // namespace hteflow::cli
