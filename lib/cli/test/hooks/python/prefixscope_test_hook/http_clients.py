"""Sends a request for a model provider to the simulator, in each of the HTTP clients that model libraries are built on.

The simulator has no certificate for a provider's name, and a client may be set up with a proxy. So the request leaves through a
new, plain connection. Each patch sits at the client's last step before the network, below mocks, retries and request signing.
"""

from __future__ import annotations

import functools
from typing import Any

from .after_import import patch_after_import
from .run import SIMULATOR_HOST, Run


def _patch_httpx(run: Run, httpx: Any) -> None:
    """Serves `httpx2` as well, which has the same interface."""
    send = httpx.HTTPTransport.handle_request
    send_async = httpx.AsyncHTTPTransport.handle_async_request
    # Nobody closes these transports, so each connection must end with its response. Loading certificates would only take time.
    plain = {"verify": False, "trust_env": False, "limits": httpx.Limits(max_keepalive_connections=0)}

    def redirect(request: Any) -> Any:
        route = run.route(request.method, str(request.url), request.headers)
        if route is None:
            return None
        path, added = route
        url = f"http://{SIMULATOR_HOST}:{run.simulator_port}{path}"
        headers = [*request.headers.raw, *added.items()]
        return httpx.Request(request.method, url, headers=headers, stream=request.stream, extensions=request.extensions)

    @functools.wraps(send)
    def handle_request(self: Any, request: Any) -> Any:
        redirected = redirect(request)
        return send(httpx.HTTPTransport(**plain), redirected) if redirected else send(self, request)

    @functools.wraps(send_async)
    async def handle_async_request(self: Any, request: Any) -> Any:
        redirected = redirect(request)
        return await (send_async(httpx.AsyncHTTPTransport(**plain), redirected) if redirected else send_async(self, request))

    httpx.HTTPTransport.handle_request = handle_request
    httpx.AsyncHTTPTransport.handle_async_request = handle_async_request


def _make_absolute(url: str, scheme: str, host: str, port: int | None) -> str:
    """A request through a proxy has its whole URL already. Any other has only a path."""
    if not url.startswith("/"):
        return url
    name = f"[{host}]" if ":" in host and not host.startswith("[") else host
    return f"{scheme}://{name}:{port}{url}" if port else f"{scheme}://{name}{url}"


def _patch_urllib3(run: Run, connectionpool: Any) -> None:
    """Covers botocore and requests."""
    pool_class = connectionpool.HTTPConnectionPool
    send = pool_class.urlopen

    @functools.wraps(send)
    def urlopen(self: Any, method: str, url: str, body: Any = None, headers: Any = None, *args: Any, **kwargs: Any) -> Any:
        sent_headers = self.headers if headers is None else headers
        route = run.route(method, _make_absolute(url, self.scheme, self.host, self.port), sent_headers)
        if route is None:
            return send(self, method, url, body, headers, *args, **kwargs)
        path, added = route
        pool = pool_class(SIMULATOR_HOST, run.simulator_port, timeout=self.timeout)
        return send(pool, method, path, body, {**sent_headers, **added}, *args, **kwargs)

    pool_class.urlopen = urlopen


def _patch_aiohttp(run: Run, client: Any) -> None:
    """Covers aiobotocore, and LiteLLM's asynchronous calls."""
    send = client.ClientSession._request

    @functools.wraps(send)
    async def request(self: Any, method: str, str_or_url: Any, **kwargs: Any) -> Any:
        headers = self._prepare_headers(kwargs.get("headers"))
        route = run.route(method, str(self._build_url(str_or_url)), headers)
        if route is None:
            return await send(self, method, str_or_url, **kwargs)
        path, added = route
        url = client.URL(f"http://{SIMULATOR_HOST}:{run.simulator_port}{path}", encoded=True)
        kept = {name: value for name, value in kwargs.items() if name not in ("proxy", "proxy_headers", "server_hostname")}
        return await send(self, method, url, **{**kept, "headers": [*headers.items(), *added.items()]})

    client.ClientSession._request = request


def _patch_http_client(run: Run, client: Any) -> None:
    """Covers urllib."""
    send = client.HTTPConnection.request

    @functools.wraps(send)
    def request(self: Any, method: str, url: str, body: Any = None, headers: Any = None, **kwargs: Any) -> Any:
        headers = headers or {}
        scheme = "https" if self.default_port == client.HTTPS_PORT else "http"
        host, port = (self._tunnel_host, self._tunnel_port) if self._tunnel_host else (self.host, self.port)
        route = run.route(method, _make_absolute(url, scheme, host, port), headers)
        if route is None:
            return send(self, method, url, body, headers, **kwargs)
        path, added = route
        self.close()
        self.sock = client.socket.create_connection((SIMULATOR_HOST, run.simulator_port), self.timeout)
        # A connection to a proxy serves many hosts, so the next request must not find it open to the simulator.
        return send(self, method, path, body, {**headers, **added, "Connection": "close"}, **kwargs)

    client.HTTPConnection.request = request


def redirect_http_clients(run: Run) -> None:
    patches = {
        "httpx": _patch_httpx,
        "httpx2": _patch_httpx,
        "urllib3.connectionpool": _patch_urllib3,
        "aiohttp.client": _patch_aiohttp,
        "http.client": _patch_http_client,
    }
    patch_after_import({name: functools.partial(patch, run) for name, patch in patches.items()})
