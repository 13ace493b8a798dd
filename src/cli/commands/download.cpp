#include "hteflow/atomistic/nequix.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"

namespace hteflow::cli {
namespace {

class Download : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("NAME", &name_, "What to fetch: nequix");
    arguments.optional("--url", &url_, "A mirror of the file (the authors' repository)");
  }

  int run(Output& output) override {
    if (name_ != "nequix") throw InputError("there is no download '{}'; expected nequix", name_);
    if (!url_.starts_with("https://") && !url_.starts_with("http://"))
      throw InputError(
          "--url must start with https:// or http://; for a local file, set nequix.weights");
    const bool fetched = atomistic::download_nequix(url_);
    const std::string file = atomistic::nequix_cache().string();
    output.record({{"name", name_}, {"file", file}, {"downloaded", fetched}},
                  fmt::format("{} {}\n", fetched ? "Stored" : "Already in", file));
    Output::note(
        "Nequix is by its authors (github.com/atomicarchitects/nequix), under the MIT licence. "
        "Cite arXiv:2508.16067 and arXiv:2601.07742.");
    return 0;
  }

 private:
  std::string name_;
  std::string url_{atomistic::kNequixUrl};
};

const Registered<Download> kDownload("download", Group::setup,
                                     "Fetch the weights of the Nequix potential");

}  // namespace
}  // namespace hteflow::cli
