"""Just enough of the Hub, on loopback, for the real client to publish to and load from."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_test"


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address, self.repos = f"http://127.0.0.1:{self.server_port}", {}  # by (kind, id)
        Thread(target=self.serve_forever, daemon=True).start()


def _sha(files):
    return hashlib.sha1(b"".join(name.encode() + data for name, data in sorted(files.items()))).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, content, status=200, **headers):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    def route(self):
        path, body = unquote(urlsplit(self.path).path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if path == "/api/validate-yaml":
            return self.answer({})
        if path == "/api/repos/create":
            return self.create(json.loads(body)) if known else self.answer({"error": "Invalid token"}, 403)
        match = re.fullmatch(r"(/api)?(?:/(model|dataset|space)s)?/([^/]+/[^/]+)(?:/([^/]+)(?:/([^/]+)/?(.*))?)?", path)
        _, kind, name, action, revision, rest = match.groups() if match else [None] * 6
        repo = self.server.repos.get((kind or "model", name))
        if not repo or (repo["private"] and not known):
            return self.answer({}, 404, X_Error_Code="RepoNotFound")
        if revision not in (None, "main", _sha(repo["files"])):
            return self.answer({}, 404, X_Error_Code="RevisionNotFound")
        return getattr(self, (action or "revision").replace("-", "_"))(name, repo, rest, body)

    do_GET = do_HEAD = do_POST = route

    def create(self, asked):
        kind, name = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
        private = asked.get("private") or asked.get("visibility") == "private"
        self.server.repos.setdefault((kind, name), {"private": private, "files": {}})
        self.answer({"url": f"{self.server.address}/{'' if kind == 'model' else kind + 's/'}{name}"})

    def revision(self, name, repo, *_):
        siblings = [{"rfilename": file} for file in repo["files"]]
        self.answer(
            {"id": name, "sha": _sha(repo["files"]), "private": repo["private"], "siblings": siblings, "tags": []}
        )

    def preupload(self, name, repo, rest, body):
        files = json.loads(body)["files"]
        self.answer({"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]})

    def commit(self, name, repo, rest, body):
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                repo["files"][line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del repo["files"][line["value"]["path"]]
        sha = _sha(repo["files"])
        self.answer({"commitUrl": f"{self.server.address}/{name}/commit/{sha}", "commitOid": sha})

    def entries(self, repo):
        files = [{"type": "file", "path": p, "size": len(d), "oid": _sha({p: d})} for p, d in repo["files"].items()]
        folders = {path.rpartition("/")[0] for path in repo["files"]} - {""}
        return files + [{"type": "directory", "path": path, "size": 0, "oid": "0"} for path in folders]

    def tree(self, name, repo, rest, body):
        deep = "recursive=true" in self.path.lower()
        inside = [
            e
            for e in self.entries(repo)
            if e["path"].rpartition("/")[0] == rest or (deep and e["path"].startswith(rest))
        ]
        self.answer(inside) if inside or not rest else self.answer({}, 404, X_Error_Code="EntryNotFound")

    def paths_info(self, name, repo, rest, body):
        self.answer([entry for entry in self.entries(repo) if entry["path"] in parse_qs(body.decode())["paths"]])

    def resolve(self, name, repo, rest, body):
        commit = _sha(repo["files"])
        if rest not in repo["files"]:
            return self.answer({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        return self.answer(repo["files"][rest], ETag=f'"{_sha({rest: repo["files"][rest]})}"', X_Repo_Commit=commit)
