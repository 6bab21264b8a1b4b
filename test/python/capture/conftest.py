import os
import re
import subprocess
import sys
import textwrap

import pytest
from capture_stubs import PACKAGE_FOLDER, Stub, answer_as_api, parse_lines

sys.path.insert(0, str(PACKAGE_FOLDER))

from prefixscope_capture import capture

# As `OFFLINE_ENV` in test/support/python.ts, and with none of the developer's AWS settings.
OFFLINE_ENV = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in list(os.environ):
        if re.search(r"^(ANTHROPIC|AWS|GOOGLE)_|_proxy$", name, re.IGNORECASE):
            monkeypatch.delenv(name)
    for name, value in OFFLINE_ENV.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def serve():
    stubs = []

    def start(answer=answer_as_api, **options):
        stubs.append(Stub(answer, **options))
        return stubs[-1]

    yield start
    for stub in stubs:
        stub.shutdown()
        stub.server_close()


@pytest.fixture
def api(serve):
    return serve()


@pytest.fixture(params=["httpx", "httpx2"])
def httpx(request):
    return pytest.importorskip(request.param)


@pytest.fixture
def start_capture(tmp_path, serve):
    """Starts a capture to a file. The handle also gets the `warnings`, and `read`, which does not flush."""
    handles = []

    def start(**options):
        warnings = []
        options = {"file": tmp_path / "log.jsonl", "on_warning": warnings.append, **options}
        handle = capture(**options)
        handle.file = options["file"]
        handle.warnings = warnings
        handle.read = lambda: parse_lines(handle.file.read_bytes()) if handle.file.exists() else []
        handles.append(handle)
        return handle

    yield start
    for handle in handles:
        handle.stop(0)
        # Otherwise the queue would go on calling a port that its stub has given up.
        if handle._log.queue:
            handle._log.queue.finish(0)


@pytest.fixture
def log(start_capture):
    return start_capture()


@pytest.fixture
def run_python(tmp_path):
    """Runs the pieces of a program in a process of its own."""

    def run(*pieces, **variables):
        program = tmp_path / "agent.py"
        program.write_text("\n".join(map(textwrap.dedent, pieces)))
        env = {**OFFLINE_ENV, "PYTHONPATH": f"{PACKAGE_FOLDER}{os.pathsep}{os.path.dirname(__file__)}", **variables}
        return subprocess.run([sys.executable, program], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)

    return run
