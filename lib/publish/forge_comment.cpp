#include "publish/forge_comment.h"

#include <fmt/format.h>

#include "support/text.h"
#include "text/units.h"

namespace opgate::publish {
namespace {

class CommentKeeper {
 public:
  CommentKeeper(ForgeSession& session, const Forge& forge, const Stamp& stamp, const std::string& body,
                const Log& log)
      : session_(session), forge_(forge), stamp_(stamp), body_(body), log_(log) {}

  Stamp run() {
    author_ = first_variable({"OPGATE_COMMENT_AUTHOR"}).value_or("");
    if (author_.empty()) author_ = session_.own_login().value_or(forge_.usual_author);
    if (forge_.errs_on_unknown) session_.head_of_pull_request();
    while (true) {
      const std::vector<PostedComment> ours = own_comments();
      // After a creation, one more look shows whether another job, or a lost try of ours, made one too.
      if (created_ && ours.size() <= 1) return stamp_;
      if (ours.empty()) {
        create();
      } else if (const std::optional<Stamp> kept = settle(ours)) {
        return *kept;
      }
    }
  }

 private:
  std::vector<PostedComment> own_comments() {
    std::vector<PostedComment> comments = session_.comments_that_hold(stamp_.report);
    std::erase_if(comments, [&](const PostedComment& comment) {
      const std::optional<Stamp> found = Stamp::of_comment(comment.body);
      return lowercase(comment.author) != lowercase(author_) || !found || found->report != stamp_.report;
    });
    return comments;
  }

  void create() {
    const std::optional<PostedComment> comment = session_.create_comment(body_);
    if (!comment) return;
    created_ = true;
    log_(fmt::format("commented on pull request {}", session_.pull_request().value_or(0)));
    if (comment->author.empty() || lowercase(comment->author) == lowercase(author_)) return;
    author_ = comment->author;
    log_(fmt::format(
        "this token writes as {0}: set OPGATE_COMMENT_AUTHOR={0}, so that opgate finds its comment at once",
        author_));
  }

  /// Puts the newest verdict into the oldest comment, and deletes the others.
  /// Nothing where it has to look again.
  std::optional<Stamp> settle(const std::vector<PostedComment>& ours) {
    const std::optional<std::string> head =
        forge_.change.queued ? std::nullopt : session_.head_of_pull_request();
    Stamp newest = stamp_;
    const std::string* body = &body_;
    for (const PostedComment& comment : ours) {
      const Stamp posted = Stamp::of_comment(comment.body).value();
      if (may_replace(newest, posted, head)) continue;
      newest = posted;
      body = &comment.body;
    }
    if (*body != ours.front().body && !session_.update_comment(ours.front().id, *body)) return std::nullopt;
    for (std::size_t i = 1; i < ours.size(); ++i) session_.delete_comment(ours[i].id);
    if (body == &body_) {
      log_(fmt::format("updated the comment on pull request {}", session_.pull_request().value_or(0)));
    } else {
      const bool outdated = head && !same_commit(stamp_.commit, *head);
      log_(fmt::format("left the comment alone, with its verdict of {}: {}", short_commit(newest.commit),
                       outdated ? "the pull request has a newer commit than this one" : "that one is newer"));
    }
    return newest;
  }

  ForgeSession& session_;
  const Forge& forge_;
  const Stamp& stamp_;
  const std::string& body_;
  const Log& log_;
  std::string author_;
  bool created_ = false;
};

}  // namespace

Stamp keep_comment(ForgeSession& session, const Forge& forge, const Stamp& stamp, const std::string& body,
                   const Log& log) {
  return CommentKeeper(session, forge, stamp, body, log).run();
}

}  // namespace opgate::publish
