"""An Iceberg REST catalog, from its OpenAPI description: tokens, pages, a prefix, vended keys."""
import json
import urllib.parse

from support.mock_http import Mock, Reply


def answer(status, body):
    return Reply(status, {"Content-Type": "application/json"}, json.dumps(body).encode())


def catalog_error(status, kind, message=""):
    return answer(status, {"error": {"message": message, "type": kind, "code": status}})


class MockCatalog(Mock):
    """At `source`. `tables` has the metadata for each tuple of names, which also makes their
    namespaces. `vend` gives, for such a tuple, more members of a load that asks for keys.

    `tokens`, unless None, are the good ones; one more is issued for each `client` login."""
    BASE = "/api/catalog"

    def __init__(self):
        super().__init__("/nonexistent")
        self.tables, self.vend = {}, lambda names: {}
        self.defaults, self.overrides = {}, {}
        self.prefix, self.separator, self.page_size = "", "\x1f", 1000
        self.tokens, self.client, self.issued = None, ("me", "s3cr3t:+&/"), []

    @property
    def source(self):
        return f"iceberg+{self.url}{self.BASE}"

    @property
    def loads(self):
        return [request for request in self.log if "/tables/" in request.target]

    def respond(self, request):
        path = request.target.partition("?")[0]
        if path == f"{self.BASE}/v1/oauth/tokens":
            return self.issue(request.form)
        if not path.startswith(f"{self.BASE}/v1/"):
            return Reply(404)
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self.tokens is not None and token not in self.tokens:
            return catalog_error(419 if token in self.issued else 401, "NotAuthorizedException")
        if path == f"{self.BASE}/v1/config":
            return answer(200, {"defaults": self.defaults, "overrides": self.overrides})
        start = f"{self.BASE}/v1/{self.prefix}".rstrip("/") + "/namespaces"
        if not path.startswith(start):
            return Reply(404)
        return self.route(request, *map(urllib.parse.unquote, path[len(start):].split("/")[1:]))

    def issue(self, form):
        if (form["grant_type"], form["client_id"], form["client_secret"]) != (
                "client_credentials", *self.client):
            return answer(401, {"error": "invalid_client"})
        self.issued.append(f"catalog-token-{len(self.issued)}")
        self.tokens.add(self.issued[-1])
        return answer(200, {"access_token": self.issued[-1], "token_type": "bearer",
                            "expires_in": 3600})

    def route(self, request, namespace=None, tables=None, name=None):
        joined = namespace or request.query.get("parent")
        levels = tuple(joined.split(self.separator)) if joined else ()
        depth = len(levels)
        within = [names for names in self.tables if names[:-1][:depth] == levels]
        if levels and not within:
            return catalog_error(404, "NoSuchNamespaceException")
        if name:
            return self.load(request, (*levels, name))
        if tables:
            return self.page(request, "identifiers", [
                {"namespace": levels, "name": names[-1]} for names in within
                if len(names) == depth + 1])
        if namespace:
            return answer(200, {"namespace": levels})
        return self.page(request, "namespaces",
                         sorted({names[:depth + 1] for names in within if len(names) > depth + 1}))

    def page(self, request, key, items):
        first = int(request.query.get("pageToken", "").removeprefix("+/= ") or 0)
        end = first + self.page_size
        return answer(200, {key: items[first:end],
                            "next-page-token": f"+/= {end}" if end < len(items) else None})

    def load(self, request, names):
        if names not in self.tables:
            return catalog_error(404, "NoSuchTableException")
        delegates = request.headers.get("x-iceberg-access-delegation") == "vended-credentials"
        return answer(200, {"metadata": self.tables[names],
                            **(self.vend(names) if delegates else {})})
