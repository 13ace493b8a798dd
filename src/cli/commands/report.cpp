#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/report/page.hpp"

namespace hteflow::cli {
namespace {

class Report : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("DIR", &folder_, "The campaign's folder");
    arguments.optional("-o,--output", &file_, "The HTML file; if unset, DIR/report.html");
    arguments.optional("--max-rows", &limits_.rows, "A larger campaign is shown by a sample");
    arguments.optional("--scheil-paths", &limits_.scheil_paths,
                       "With calphad.scheil: how many of the best alloys get their path drawn");
  }

  int run(Output& output) override {
    const campaign::Reader reader(folder_);
    const fs::path file = file_.empty() ? reader.folder() / "report.html" : fs::path(file_);
    if (fs::exists(file) && !to_lower(file.extension().string()).starts_with(".htm"))
      throw InputError(Location{file.string()}, "a report replaces only an .html file");
    const Json data = report::page_data(reader, limits_);
    const std::string page = report::page_html(data, false);
    write_file(file, page);
    const std::size_t candidates = data["status"]["candidates"];
    if (data["rows"].size() < candidates) {
      Output::note(fmt::format("The page lists {} of {} candidates; --max-rows sets how many.",
                               data["rows"].size(), candidates));
    }
    output.record({{"file", file.string()},
                   {"bytes", page.size()},
                   {"candidates", candidates},
                   {"rows", data["rows"].size()},
                   {"methods", data["methods"]["text"]},
                   {"references", data["methods"]["references"]},
                   {"bibtex", data["methods"]["bibtex"]}},
                  file.string() + '\n');
    return 0;
  }

 private:
  std::string folder_;
  std::string file_;
  report::PageLimits limits_;
};

const Registered<Report> kReport("report", Group::results,
                                 "Write a campaign's tables and figures as one web page");

}  // namespace
}  // namespace hteflow::cli
