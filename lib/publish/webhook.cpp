// The verdict with a Markdown summary, sent as Standard Webhooks describes.
#include "model/documents.h"
#include "publish/client.h"
#include "publish/signature.h"
#include "publish/target.h"
#include "publish/url.h"
#include "report/report.h"
#include "support/dates.h"
#include "support/digest.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace opgate::publish {
namespace {

void redact_strings(Json& json) {
  if (json.is_string()) json = redact_secrets(json.get<std::string>());
  if (!json.is_structured()) return;
  for (Json& inner : json) redact_strings(inner);
  if (!json.is_object()) return;
  Json renamed = Json::object();
  for (const auto& entry : json.items()) renamed[redact_secrets(entry.key())] = std::move(entry.value());
  json = std::move(renamed);
}

/// Without the raw samples, which would pass many a receiver's limit on size.
Json payload_of(Verdict verdict) {
  for (CaseVerdict& judged : verdict.cases) {
    if (judged.base) judged.base->runs.clear();
    if (judged.head) judged.head->runs.clear();
  }
  Json payload = parse_json(verdict_text(verdict), "the verdict");
  redact_strings(payload);
  payload["type"] = "opgate.verdict";
  payload["summary"] = report::markdown(verdict);
  return payload;
}

class Webhook : public PostTarget {
 public:
  explicit Webhook(const Settings& settings)
      : settings_(settings),
        address_(require_secret(settings, {"OPGATE_WEBHOOK_URL"}, "Set it to the receiver's address.")) {
    if (!address_.empty()) url_ = Url::require(address_, "OPGATE_WEBHOOK_URL");
    constexpr std::string_view recipe = "Make one with: echo whsec_$(openssl rand -base64 32)";
    const std::string secret = require_secret(settings, {"OPGATE_WEBHOOK_SECRET"}, recipe);
    key_ = signing_key(secret).value_or("");
    if (key_.empty() && !secret.empty())
      fail("OPGATE_WEBHOOK_SECRET is not whsec_ followed by base64. {}", recipe);
  }

  [[nodiscard]] std::string preview(const Verdict& verdict) const override {
    return "POST $OPGATE_WEBHOOK_URL\n" + replace_all(pretty_json(payload_of(verdict)), "##", "#\\u0023");
  }

  void send(const Verdict& verdict, const Log& log) const override {
    Request request{"POST", address_, compact_json(payload_of(verdict))};
    // The id follows from the body, so that a receiver also knows a verdict that is sent again by hand.
    const std::string id = "msg_" + sha256(request.body).substr(0, 32);
    Client client(url_.origin, settings_, {}, log);
    for (const std::string& part : {url_.path, url_.query}) client.hide(part.size() > 1 ? part : "");
    Response response;
    do {
      const std::int64_t timestamp = now().time_since_epoch().count();
      request.headers = {"webhook-id: " + id, fmt::format("webhook-timestamp: {}", timestamp),
                         "webhook-signature: " + sign(key_, id, timestamp, request.body)};
      response = client.attempt(request);
    } while (client.wait_to_retry(response));
    if (!response.ok()) {
      fail("{} {}. {}", client.name(), client.describe(response),
           response.status == 410 ? "It wants no more posts: stop posting to it."
                                  : "Check OPGATE_WEBHOOK_URL and OPGATE_WEBHOOK_SECRET.");
    }
    log("sent the verdict to " + url_.origin);
  }

 private:
  Settings settings_;
  std::string address_;
  Url url_;
  std::string key_;
};

}  // namespace

std::unique_ptr<PostTarget> webhook_target(const Settings& settings) {
  return std::make_unique<Webhook>(settings);
}

}  // namespace opgate::publish
