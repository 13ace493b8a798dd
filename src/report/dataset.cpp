#include "hteflow/report/dataset.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "hteflow/base/table.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/studies/short_list.hpp"

namespace hteflow::report {
namespace {

bool fits_a_cell(const Json& value) {
  return !value.is_object() && std::ranges::none_of(value, &Json::is_structured);
}

using Rows = std::function<void(const std::function<void(Json&&)>&)>;

/// The rows that a choice keeps, and what is wrong with the choice by the rows that it has seen.
class Selection {
 public:
  explicit Selection(const RowChoice& choice)
      : choice_(choice),
        filter_(choice.where),
        check_(filter_),
        sort_(choice.sort.empty() ? "" : studies::column_named(choice.sort)),
        engine_(to_lower(choice.engine)),
        all_(choice.all || filter_.asks_for_unfinished()) {}

  void read(const campaign::Reader& campaign) {
    campaign.each_row(all_ || !engine_.empty(), [&](Json&& row) {
      if (!meets(row) || (!all_ && row["state"] != "finished")) return;
      const double rank = studies::rank_by(row, sort_, choice_.ascending);
      ranked_.emplace_back(rank, std::move(row));
    });
    // The rows that were left out may hold a word, or be the only ones that meet the filter.
    if (!all_ && (ranked_.empty() || check_.fault()))
      campaign.each_row(true, [&](Json&& row) { left_out_ += meets(row) ? 1 : 0; });
    if (const auto fault = check_.fault()) throw InputError("{}", *fault);
    if (has_finished_ && !sort_.empty() && !has_sort_)
      throw InputError("no row of this campaign has the column '{}'", sort_);
    if (has_finished_ && !engine_.empty() && !engines_.contains(engine_)) {
      throw InputError("no row is from the engine '{}'; there are rows from: {}", choice_.engine,
                       join({engines_.begin(), engines_.end()}, ", "));
    }
  }

  std::vector<Json> take_rows() {
    std::ranges::stable_sort(ranked_, std::greater{}, &std::pair<double, Json>::first);
    if (choice_.top >= 0) ranked_.resize(std::min<std::size_t>(ranked_.size(), choice_.top));
    std::vector<Json> rows;
    rows.reserve(ranked_.size());
    for (auto& [rank, row] : ranked_) rows.push_back(std::move(row));
    return rows;
  }

  /// Empty unless no row meets the conditions.
  std::string why_empty() const {
    if (!ranked_.empty() || choice_.where.empty()) return "";
    if (left_out_ == 0) return "No row meets every condition.";
    return fmt::format("No finished alloy meets every condition; --all adds {} rows that do.",
                       left_out_);
  }

 private:
  bool meets(const Json& row) {
    check_.see(row);
    has_finished_ = has_finished_ || all_ || row.at("state") == "finished";
    const std::string engine = member<std::string>(row, "engine").value_or("");
    if (!engine.empty()) engines_.insert(engine);
    has_sort_ = has_sort_ || row.contains(sort_);
    if (row.value(sort_, Json()).is_string())
      throw InputError("'{}' is no quantity to sort by", sort_);
    return (engine_.empty() || engine == engine_) && filter_.keeps(row);
  }

  const RowChoice& choice_;
  studies::Filter filter_;
  studies::FilterCheck check_;
  std::string sort_;
  std::string engine_;
  bool all_;
  std::vector<std::pair<double, Json>> ranked_;
  std::set<std::string> engines_;
  int left_out_ = 0;
  bool has_finished_ = false;
  bool has_sort_ = false;
};

void write_csv(const Rows& each_row, const std::function<void(std::string_view)>& write) {
  // Rows differ in their fields, and the header comes first, so they are read twice.
  const std::vector<Json> closing = {"name", "state", "stage", "reason"};
  std::vector<Json> header;
  std::unordered_map<std::string, std::size_t> place;
  const auto add_column = [&](const std::string& name) {
    if (place.try_emplace(name, header.size()).second) header.emplace_back(name);
  };
  add_column("formula");
  each_row([&](Json&& row) {
    for (const Json& name : closing) row.erase(name.get<std::string>());
    for (const auto& field : row.items()) {
      if (fits_a_cell(field.value())) add_column(field.key());
    }
  });
  for (const Json& name : closing) add_column(name);
  write(csv_line(header));
  each_row([&](Json&& row) {
    std::vector<Json> cells(header.size());
    for (const auto& field : row.items()) {
      if (fits_a_cell(field.value())) cells[place.at(field.key())] = std::move(field.value());
    }
    write(csv_line(cells));
  });
}

}  // namespace

std::string write_dataset(const campaign::Reader& campaign, const std::string& format,
                          const RowChoice& choice,
                          const std::function<void(std::string_view)>& write) {
  const bool chooses =
      !choice.engine.empty() || !choice.where.empty() || !choice.sort.empty() || choice.top >= 0;
  if (chooses && format == "extxyz")
    throw InputError(
        "--engine, --where, --sort and --top choose rows, not cells; each frame names its formula "
        "and engine");
  std::string note;
  campaign.at_one_instant([&] {
    std::vector<Json> chosen;
    if (chooses) {
      Selection selection(choice);
      selection.read(campaign);
      note = selection.why_empty();
      chosen = selection.take_rows();
    }
    const Rows each_row = [&](const std::function<void(Json&&)>& visit) {
      if (!chooses) return campaign.each_row(choice.all, visit);
      for (Json row : chosen) visit(std::move(row));
    };
    if (format == "csv") write_csv(each_row, write);
    if (format == "jsonl") each_row([&](Json&& row) { write(dump(row) + '\n'); });
    if (format == "extxyz") campaign.each_frames(write);
  });
  return note;
}

}  // namespace hteflow::report
