"""A conversation of three messages with no SDK, for a test to import into a program of its own."""

import json
import os
import urllib.request

HEADERS = {"anthropic-version": "2023-06-01", "content-type": "application/json"}


def post_with_urllib(body, url=None):
    url = url or os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    with urllib.request.urlopen(urllib.request.Request(url, body, HEADERS)) as response:
        return response.read()


def converse(system=lambda: "Be brief.", post=post_with_urllib):
    """`system` is called for each request. `post` gets a body's bytes, and returns the reply's."""
    messages = []
    for _ in range(3):
        messages.append({"role": "user", "content": "Go on."})
        body = {"model": "claude-fable-5-1", "max_tokens": 99, "system": system(), "messages": messages}
        messages.append({"role": "assistant", "content": json.loads(post(json.dumps(body).encode()))["content"]})
