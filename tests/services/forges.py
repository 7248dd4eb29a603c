"""Strict mocks of GitHub and GitLab: one repository with pull request 7, held to the documented limits."""

import itertools
import json
import re

from services.server import Reply, Server

TOKEN = "tok_5ecret_0f_the_forge"
HEAD = "a" * 40
OLDER = "b" * 40
MERGE = "c" * 40


class Forge(Server):
    def __init__(self, tls=None):
        super().__init__(tls)
        self.comments = []
        self.statuses = []
        self.head = HEAD
        self.ids = itertools.count(1000)
        self.link_origin = self.url

    def add_comment(self, author, body):
        assert 0 < len(body) <= self.longest_comment
        self.comments.append({"id": next(self.ids), "body": body} | self.written_by(author))
        return self.comments[-1]

    def own_comments(self):
        return [c for c in self.comments if c | self.written_by(self.login) == c]

    def page(self, request, items, usual_size):
        size = int(request.query.get("per_page", usual_size))
        assert size <= 100
        number = int(request.query.get("page", 1))
        link = f"<{self.link_origin}{request.path}?per_page={size}&page="
        links = [f'{link}1>; rel="first"']
        if number * size < len(items):
            links.append(f'{link}{number + 1}>; rel="next"')
        return Reply(200, items[(number - 1) * size : number * size], {"Link": ", ".join(links)})

    def change_comment(self, request, number):
        found = [c for c in self.comments if c["id"] == int(number)]
        if not found:
            return Reply(404, {"message": "Not Found"})
        assert found[0] in self.own_comments(), "someone else's comment"
        if request.method == "DELETE":
            self.comments.remove(found[0])
            return Reply(204)
        assert request.method == self.update_method
        assert 0 < len(request.json["body"]) <= self.longest_comment
        found[0]["body"] = request.json["body"]
        return Reply(200, found[0])


class GitHub(Forge):
    name = "github"
    login = "github-actions[bot]"
    update_method = "PATCH"
    longest_comment = 65_536
    red = "failure"
    open_pulls = ()

    def written_by(self, login):
        return {"user": {"login": login}}

    def environment(self, folder, event=None):
        event = event or {"pull_request": {"number": 7, "head": {"sha": self.head}}}
        (folder / "event.json").write_text(json.dumps(event))
        return {
            "GITHUB_API_URL": self.url,
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_REPOSITORY": "team/kernels",
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_SHA": MERGE,
        }

    def answer(self, request):
        assert request.headers["User-Agent"].startswith("opgate/")
        assert request.headers["Accept"] == "application/vnd.github+json"
        assert request.headers["X-GitHub-Api-Version"] == "2022-11-28"
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply(401, {"message": "Bad credentials"})
        route = (request.method, request.path.removeprefix("/repos/team/kernels"))
        if route == ("GET", "/user"):
            if self.login.endswith("[bot]"):
                return Reply(403, {"message": "Resource not accessible by integration"})
            return Reply(200, {"login": self.login})
        if route == ("GET", "/pulls/7"):
            return Reply(200, {"number": 7, "head": {"sha": self.head}})
        if route == ("GET", "/pulls"):
            return self.page(request, list(self.open_pulls), 30)
        if route == ("GET", "/issues/7/comments"):
            return self.page(request, self.comments, 30)
        if route == ("POST", "/issues/7/comments"):
            return Reply(201, self.add_comment(self.login, request.json["body"]))
        if match := re.fullmatch(r"/issues/comments/(\d+)", route[1]):
            return self.change_comment(request, match[1])
        if match := re.fullmatch(r"/statuses/([0-9a-f]{40})", route[1]):
            status = request.json
            assert status["state"] in ("error", "failure", "pending", "success")
            assert len(status["description"]) <= 140
            assert max(status["description"]) <= "\uffff"
            self.statuses.append(status | {"sha": match[1], "name": status["context"]})
            return Reply(201, status)
        return Reply(404, {"message": "Not Found"})


class GitLab(Forge):
    name = "gitlab"
    login = "project_42_bot"
    update_method = "PUT"
    longest_comment = 1_000_000
    red = "failed"

    def written_by(self, login):
        return {"author": {"username": login}}

    def environment(self, folder):
        return {
            "CI_API_V4_URL": f"{self.url}/api/v4",
            "GITLAB_TOKEN": TOKEN,
            "CI_PROJECT_ID": "42",
            "CI_MERGE_REQUEST_PROJECT_ID": "42",
            "CI_MERGE_REQUEST_IID": "7",
            "CI_COMMIT_SHA": self.head,
            "CI_PIPELINE_ID": "900",
        }

    def answer(self, request):
        if request.headers["PRIVATE-TOKEN"] != TOKEN:
            return Reply(401, {"message": "401 Unauthorized"})
        route = (request.method, re.sub(r"^/api/v4(/projects/(42|team%2Fgpu%2Fkernels))?", "", request.path))
        if route == ("GET", "/user"):
            return Reply(200, {"username": self.login})
        if route == ("GET", "/merge_requests/7"):
            return Reply(200, {"iid": 7, "sha": self.head})
        if route == ("GET", "/merge_requests/7/notes"):
            return self.page(request, self.comments[::-1], 20)
        if route == ("POST", "/merge_requests/7/notes"):
            assert not re.search(r"^/", request.json["body"], re.MULTILINE), "a quick action"
            return Reply(201, self.add_comment(self.login, request.json["body"]))
        if match := re.fullmatch(r"/merge_requests/7/notes/(\d+)", route[1]):
            return self.change_comment(request, match[1])
        if match := re.fullmatch(r"/statuses/([0-9a-f]{40})", route[1]):
            status = request.json
            assert status["state"] in ("pending", "running", "success", "failed", "canceled")
            assert all(len(str(value)) <= 255 for value in status.values())
            self.statuses.append(status | {"sha": match[1]})
            return Reply(201, status)
        return Reply(404, {"message": "404 Not Found"})
