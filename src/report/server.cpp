#include "hteflow/report/server.hpp"

// Asio 1.74 uses <utility> without including it; the header above has brought it in.
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <csignal>
#include <list>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::report {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using WebRequest = http::request<http::empty_body>;
using WebResponse = http::response<http::string_body>;

constexpr std::size_t kMostWaitingConnections = 64;
/// Browsers send the cookies of every other program on localhost.
constexpr std::uint32_t kMostHeaderBytes = 32 << 10;
constexpr std::chrono::seconds kTimeToAsk{10};
constexpr std::chrono::seconds kTimeToReceive{120};

/// Takes as long wherever the first difference lies.
bool same_secret(std::string_view given, std::string_view secret) {
  unsigned difference = given.size() == secret.size() ? 0 : 1;
  for (std::size_t i = 0; i < std::min(given.size(), secret.size()); ++i)
    difference |= static_cast<unsigned>(given[i] ^ secret[i]);
  return difference == 0;
}

/// A web site that points its own name at 127.0.0.1 still sends that name. Any port will do, since
/// a tunnel may end on another.
bool names_loopback(const std::string& host) {
  const std::size_t colon = host.rfind(':');
  const bool has_port = colon != std::string::npos && parse_integer(host.substr(colon + 1));
  const std::string name = to_lower(has_port ? host.substr(0, colon) : host);
  return name == "localhost" || name == "127.0.0.1" || name == "[::1]";
}

WebResponse web_response(http::status status, std::string body, const char* type = "text/plain") {
  WebResponse response(status, 11, std::move(body));
  response.set(http::field::content_type, std::string(type) + "; charset=utf-8");
  response.set(http::field::cache_control, "no-store");
  response.set("Content-Security-Policy", "frame-ancestors 'none'");
  response.set("Cross-Origin-Resource-Policy", "same-origin");
  response.set("Referrer-Policy", "no-referrer");
  response.set("X-Content-Type-Options", "nosniff");
  response.keep_alive(false);
  response.prepare_payload();
  return response;
}

/// Decides the answers. There are two addresses, and neither is the name of a file.
class Pages {
 public:
  Pages(fs::path folder, ServerOptions options)
      : folder_(std::move(folder)), options_(std::move(options)) {
    refresh();
  }

  WebResponse answer(const WebRequest& request) {
    if (!names_loopback(std::string(request[http::field::host])))
      return web_response(http::status::forbidden, "Open this page as localhost.\n");
    const std::string target(request.target());
    const std::size_t mark = std::min(target.find('?'), target.size());
    if (!options_.token.empty() && !same_secret(target.substr(mark), "?token=" + options_.token)) {
      return web_response(http::status::forbidden,
                          "Open the address that hteflow serve printed, with its token.\n");
    }
    if (request.method() != http::verb::get) {
      WebResponse refusal = web_response(http::status::method_not_allowed, "");
      refusal.set(http::field::allow, "GET");
      return refusal;
    }
    try {
      return get(target.substr(0, mark), std::string(request[http::field::if_none_match]));
    } catch (const std::exception& error) {
      return web_response(http::status::service_unavailable, error.what());
    }
  }

 private:
  WebResponse get(const std::string& path, const std::string& known_stamp) {
    if (path != "/" && path != "/data") return web_response(http::status::not_found, "");
    refresh();
    if (path == "/") return web_response(http::status::ok, page_html(data_, true), "text/html");
    WebResponse response = known_stamp == stamp_
                               ? web_response(http::status::not_modified, "")
                               : web_response(http::status::ok, dump(data_), "application/json");
    response.set(http::field::etag, stamp_);
    return response;
  }

  /// Reads the rows again only if something has happened, to spare a login node.
  void refresh() {
    const campaign::Reader reader(folder_);
    const std::string stamp =
        '"' + digest(dump({reader.status(), reader.running(), reader.settings()})) + '"';
    if (stamp == stamp_) return;
    data_ = page_data(reader, options_.limits);
    data_["stamp"] = stamp_ = stamp;
  }

  fs::path folder_;
  ServerOptions options_;
  std::string stamp_;
  Json data_;
};

/// One request and its answer.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  explicit Exchange(tcp::socket socket) : stream_(std::move(socket)) {
    parser_.header_limit(kMostHeaderBytes);
  }

  void start(Pages& site) {
    stream_.expires_after(kTimeToAsk);
    http::async_read(stream_, buffer_, parser_,
                     [self = shared_from_this(), &site](error_code error, std::size_t) {
                       self->send(error ? web_response(http::status::bad_request, "")
                                        : site.answer(self->parser_.get()));
                     });
  }

  bool answered() const { return answered_; }
  void drop() { stream_.close(); }

 private:
  void send(WebResponse response) {
    answered_ = true;
    response_ = std::move(response);
    stream_.expires_after(kTimeToReceive);
    http::async_write(stream_, response_, [self = shared_from_this()](error_code, std::size_t) {});
  }

  boost::beast::tcp_stream stream_;
  boost::beast::flat_buffer buffer_{kMostHeaderBytes};
  http::request_parser<http::empty_body> parser_;
  WebResponse response_;
  bool answered_ = false;
};

class Listener {
 public:
  Listener(asio::io_context& context, int port, Pages& site) : acceptor_(context), site_(site) {
    try {
      acceptor_ = tcp::acceptor(
          context, {asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)});
    } catch (const boost::system::system_error& error) {
      throw Error("cannot listen on port {}: {}", port, error.code().message());
    }
    accept();
  }

  int port() const { return acceptor_.local_endpoint().port(); }

 private:
  void accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (!error) admit(std::make_shared<Exchange>(std::move(socket)));
      accept();
    });
  }

  /// The connection that has been silent longest makes room, so idle ones lock nobody out.
  void admit(const std::shared_ptr<Exchange>& exchange) {
    waiting_.remove_if(
        [](const auto& other) { return other.expired() || other.lock()->answered(); });
    if (waiting_.size() == kMostWaitingConnections) {
      waiting_.front().lock()->drop();
      waiting_.pop_front();
    }
    waiting_.push_back(exchange);
    exchange->start(site_);
  }

  tcp::acceptor acceptor_;
  Pages& site_;
  std::list<std::weak_ptr<Exchange>> waiting_;
};

}  // namespace

void serve_page(const fs::path& campaign, const ServerOptions& options,
                const std::function<void(int)>& listening) {
  if (options.port < 0 || options.port > UINT16_MAX)
    throw InputError("the port must lie between 0 and {}, not {}", UINT16_MAX, options.port);
  Pages site(campaign, options);
  asio::io_context context;
  Listener listener(context, options.port, site);
  asio::signal_set signals(context, SIGINT, SIGTERM);
  signals.async_wait([&](error_code, int) { context.stop(); });
  listening(listener.port());
  context.run();
}

}  // namespace hteflow::report
