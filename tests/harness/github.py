"""A stand-in for GitHub: a bare repository, and as much of the API as `gh` needs for the loop.

The real `gh` reaches it through its `http_unix_socket` setting, so nothing leaves the machine. The
fields, states and error messages are those of GitHub's GraphQL schema and REST reference. It
answers no other request, so a merge or an approval by the loop would fail its test.
"""

import json
import re
import socketserver
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from harness.project import Project, remove_tree

URL = "https://github.com/shop/app"
TOKEN = "dummy-token"


class ApiError(Exception):
    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


def _as_asked(fields, query):
    """Those that the query selects. A name before a colon is an argument's."""
    selected = re.findall(r"(?<![$\w])\w+\b(?!:)", query)
    return {name: value for name, value in fields.items() if name in selected}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer = self.server.github.answer(self.command, self.path, self.headers, sent)
        data = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_PATCH = do_POST

    def log_message(self, *args):
        pass


class GitHub:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.bare = Project(self.folder / "app.git")
        self.bare.git("init", "--quiet", "--bare", "--initial-branch=main")
        self.pulls, self.requests, self.unknown = [], [], []
        self.limited = set()  # the operations that meet the rate limit
        self.loses_answer = False  # to the request that opens a pull request
        self.config = Path(tempfile.mkdtemp(prefix="gh-"))  # A socket's path must be short.
        (self.config / "config.yml").write_text(f"http_unix_socket: {self.config}/api\n")
        self.server = socketserver.ThreadingUnixStreamServer(str(self.config / "api"), _Handler)
        self.server.github = self
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
        remove_tree(self.config)

    @property
    def env(self):
        return {
            "GH_CONFIG_DIR": str(self.config),
            "GH_TOKEN": TOKEN,
            "GH_HOST": "",
            "GH_REPO": "",
            "GH_TELEMETRY": "0",
            "XDG_CACHE_HOME": str(self.config),
        }

    def connect(self, project):
        """Its `origin` has GitHub's address, and git alone knows that to be the bare repository."""
        project.env |= self.env
        project.git("config", "remote.origin.url", f"{URL}.git")
        project.git("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
        project.git("config", f"url.{self.bare.root}.insteadOf", f"{URL}.git")

    def clone(self, name):
        self.bare.git("clone", "--quiet", self.bare.root, self.folder / name)
        self.connect(made := Project(self.folder / name))
        return made

    def tip(self, branch):
        return self.bare.execute("git", "rev-parse", "-q", "--verify", branch).out.strip()

    def pull_of(self, name):
        """The latest for that item."""
        return [one for one in self.pulls if one["headRefName"].endswith(name.lower())][-1]

    def add_pull(self, head, base="main", title="", body="", **more):
        number = len(self.pulls) + 1
        known = {"id": f"PR_{number}", "number": number, "url": f"{URL}/pull/{number}"}
        known |= {"headRefName": head, "baseRefName": base, "title": title, "body": body}
        known |= {"state": "OPEN", "closedAt": None, "mergeCommit": None, "mergeable": "UNKNOWN"}
        self.pulls.append(known | {"headRefOid": self.tip(head), "isCrossRepository": False} | more)
        return self.pulls[-1]

    # What a person does on the site.

    def reject(self, name, *, seconds_ago=0):
        pull = self._current(self.pull_of(name))
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds_ago))
        pull |= {"state": "CLOSED", "closedAt": moment}

    def merge(self, name, how):
        """`how` is merge, squash or rebase. The site has no merge driver. The branch is deleted."""
        pull, site = self.pull_of(name), self.clone("site")
        head, base = pull["headRefName"], pull["baseRefName"]
        site.git("checkout", "--quiet", base)
        if how == "rebase":
            site.git("cherry-pick", "-x", f"{base}..origin/{head}")
        else:
            site.git(
                "merge",
                "--no-commit",
                "--squash" if how == "squash" else "--no-ff",
                f"origin/{head}",
            )
            site.commit(f"{pull['title']} (#{pull['number']})")
        self.reject(name)
        site.git("push", "--quiet", "origin", base, f":{head}")
        pull |= {"state": "MERGED", "mergeCommit": {"oid": self.tip(base)}}
        remove_tree(site.root)

    # The API.

    def answer(self, method, path, headers, sent):
        if headers["Authorization"] != f"token {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if method == "PATCH" and (found := re.fullmatch(r"/repos/shop/app/pulls/(\d+)", path)):
            return self._update(self.pulls[int(found[1]) - 1], sent)
        named = re.search(r"(?:query|mutation)\s+(\w+)", sent.get("query", ""))
        operation = getattr(self, f"_{named[1]}", None) if named and path == "/graphql" else None
        if operation is None:
            self.unknown.append((method, path, sent))
            return 404, {"message": "Not Found"}
        self.requests.append(sent)
        try:
            if named[1] in self.limited:
                raise ApiError("RATE_LIMITED", "API rate limit exceeded for user ID 1.")
            data = operation(sent["variables"], sent["query"])
        except ApiError as error:
            return 200, {"errors": [{"type": error.kind, "message": str(error)}]}
        if self.loses_answer and named[1] == "PullRequestCreate":
            return 502, {"message": "Server Error"}
        return 200, {"data": data}

    def _current(self, pull):
        if pull["state"] == "OPEN" and not pull["isCrossRepository"]:
            pull["headRefOid"] = self.tip(pull["headRefName"])
        return pull

    def _RepositoryInfo(self, given, query):
        if (given["owner"], given["name"]) != ("shop", "app"):
            raise ApiError("NOT_FOUND", "Could not resolve to a Repository with that name.")
        known = {"id": "R_1", "name": "app", "owner": {"login": "shop"}, "url": URL}
        known |= {"viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}
        known |= {"databaseId": 1, "sshUrl": "git@github.com:shop/app.git"}
        known |= dict.fromkeys(["description", "parent"])
        known |= dict.fromkeys(re.findall(r"\w+Enabled|\w+Allowed", query), True)
        return {"repository": _as_asked(known, query)}

    def _listed(self, head, states, query):
        found = [one for one in self.pulls if one["headRefName"] == head and one["state"] in states]
        return [_as_asked(self._current(one), query) for one in reversed(found)]

    def _PullRequestList(self, given, query):
        nodes = self._listed(given["headBranch"], given["state"], query)
        page = {"totalCount": len(nodes), "pageInfo": {"hasNextPage": False, "endCursor": None}}
        return {"repository": {"pullRequests": page | {"nodes": nodes}}}

    def _PullRequestForBranch(self, given, query):
        nodes = self._listed(given["headRefName"], given["states"], query)
        for node in (one for one in nodes if one["isCrossRepository"]):
            node["headRepositoryOwner"] = {"login": "stranger"}
        return {
            "repository": {"pullRequests": {"nodes": nodes}, "defaultBranchRef": {"name": "main"}}
        }

    def _PullRequestCreate(self, given, query):
        head, base, title, body = map(
            given["input"].get, ("headRefName", "baseRefName", "title", "body")
        )
        open_ones = (
            one for one in self.pulls if one["state"] == "OPEN" and not one["isCrossRepository"]
        )
        faults = {
            "Head ref must be a branch": not self.tip(head),
            "Base ref must be a branch": not self.tip(base),
            f"A pull request already exists for shop:{head}.": any(
                one["headRefName"] == head for one in open_ones
            ),
            "Title is too long (maximum is 256 characters)": len(title) > 256,
            "Body is too long (maximum is 65536 characters)": len(body) > 65536,
        }
        for message in filter(faults.get, faults):
            raise ApiError("UNPROCESSABLE", message)
        pull = self.add_pull(head, base, title, body)
        return {"createPullRequest": {"pullRequest": {"id": pull["id"], "url": pull["url"]}}}

    def _update(self, pull, sent):
        if "update" in self.limited:
            return 403, {"message": "API rate limit exceeded for user ID 1."}
        if sent.keys() != {"body"} or len(sent["body"]) > 65536:
            return 422, {"message": "Validation Failed"}
        pull["body"] = sent["body"]
        return 200, {"number": pull["number"], "html_url": pull["url"]}
