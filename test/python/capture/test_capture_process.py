"""Real processes, which import, fork and end in every way, and never flush."""

import json
import signal

import pytest
from capture_stubs import SSE, answer_as_api, hang_after, parse_lines, read_reply, read_uploads, replying

AGENT = """
    import os, signal, sys
    import httpx
    from capture_stubs import BODY
    from prefixscope_capture import capture

    capture(file="log.jsonl", url=os.environ.get("DASHBOARD"))
    client = httpx.Client(base_url=os.environ["API"], limits=httpx.Limits(max_keepalive_connections=0), verify=False, timeout=60)

    def post(system="Hello.", **members):
        return client.post("/v1/messages", json={**BODY, "system": system, **members}).raise_for_status().status_code

    def open_stream():
        request = client.build_request("POST", "/v1/messages", json={**BODY, "system": "Stream.", "stream": True})
        return client.send(request, stream=True).iter_bytes()
"""


def list_systems(records):
    return [record["request"]["body"]["system"] for record in records]


@pytest.fixture
def run_agent(run_python, serve, tmp_path):
    def run(program, answer=answer_as_api, dashboard_answer=None):
        dashboard = serve(dashboard_answer or replying(201))
        result = run_python(AGENT, program, API=serve(answer).url, DASHBOARD=dashboard.url)
        result.logged = parse_lines((tmp_path / "log.jsonl").read_bytes())
        result.uploaded = read_uploads(dashboard)
        return result

    return run


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("post('Last.')", 0),
        ("post('Last.'); sys.exit(7)", 7),
        ("post('Reject this.')", 1),
        ("post('Last.'); signal.raise_signal(signal.SIGINT)", -signal.SIGINT),
        ("signal.signal(signal.SIGTERM, lambda *_: sys.exit(143)); post('Last.'); signal.raise_signal(signal.SIGTERM)", 143),
        ("try: post('Reject this.')\nfinally: signal.raise_signal(signal.SIGTERM)", -signal.SIGTERM),
        ("import threading; threading.Timer(0.1, post).start()", 0),
    ],
)
def test_the_last_call_is_in_the_file_and_the_dashboard_and_the_process_ends_as_it_would(run_agent, ending, code):
    result = run_agent(f"signal.signal(signal.SIGINT, signal.default_int_handler)\npost()\n{ending}")
    assert (result.returncode, len(result.logged)) == (code, 2)
    assert result.uploaded == result.logged
    assert "prefixscope" not in result.stderr


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_signal_kills_the_process_and_the_file_has_the_calls_that_ended(run_agent, name):
    result = run_agent(f"post(); signal.raise_signal(signal.{name})")
    assert (result.returncode, len(result.logged)) == (-getattr(signal, name), 1)


def test_a_call_that_is_open_at_the_exit_is_logged_as_far_as_it_came(run_agent):
    result = run_agent("chunks = open_stream(); next(chunks); sys.exit(7)", hang_after(1))
    assert (result.returncode, result.stderr) == (7, "")
    assert [read_reply(record) for record in result.logged] == SSE[:1]
    assert result.uploaded == result.logged


def test_a_call_in_a_later_exit_handler_is_uploaded(run_python, api, serve):
    dashboard = serve(replying(201))
    result = run_python("import atexit; atexit.register(lambda: post('Bye.'))", AGENT, API=api.url, DASHBOARD=dashboard.url)
    assert (result.stderr, list_systems(read_uploads(dashboard))) == ("", ["Bye."])


def test_a_dashboard_that_cannot_take_the_last_calls_is_told_that_it_lacks_them(run_agent):
    result = run_agent(
        "post(); post()", dashboard_answer=lambda upload: upload.reply(503 if b'"request"' in upload.body else 201, {})
    )
    assert result.returncode == 0
    assert [record["prefixscope"]["gap"]["count"] for record in result.uploaded if "request" not in record] == [1, 1]
    assert "The process ended before the last calls reached http://127.0.0.1" in result.stderr


def test_a_dashboard_that_never_answers_does_not_keep_the_agent_alive(run_agent):
    result = run_agent("post()", dashboard_answer=lambda upload: upload.wait_for_hang_up())
    assert (result.returncode, len(result.logged)) == (0, 1)
    assert "So far, 1 call was dropped" in result.stderr


def test_a_forked_child_logs_its_own_calls_and_none_of_its_parents(run_agent):
    result = run_agent(
        """
        import threading
        from prefixscope_capture.shared_lock import shared

        post("Before.")
        chunks = open_stream()
        next(chunks)
        is_held, has_forked = threading.Event(), threading.Event()

        def hold_lock():
            with shared.condition:
                is_held.set()
                has_forked.wait()

        threading.Thread(target=hold_lock).start()
        is_held.wait()
        if os.fork() == 0:
            post("Child.")
            sys.exit()
        has_forked.set()
        os.wait()
        list(chunks)
        """
    )
    assert list_systems(result.logged) == ["Before.", "Child.", "Stream."]
    assert sorted(list_systems(result.uploaded)) == ["Before.", "Child.", "Stream."]


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
@pytest.mark.parametrize("pool", ["context.Pool(4)", "concurrent.futures.ProcessPoolExecutor(4, context)"])
def test_the_workers_of_a_pool_share_a_file_and_lose_no_upload(run_agent, pool, start_method):
    result = run_agent(
        f"""
        import concurrent.futures, multiprocessing

        def work(number):
            return post(number, padding="x" * 300_000)

        if __name__ == "__main__":
            context = multiprocessing.get_context("{start_method}")
            with {pool} as pool:
                list(pool.map(work, range(40)))
        """
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(list_systems(result.logged)) == sorted(list_systems(result.uploaded)) == list(range(40))


def test_a_stream_that_the_collector_closes_in_the_middle_of_logging_does_not_deadlock(run_agent):
    result = run_agent(
        """
        import gc
        from prefixscope_capture.shared_lock import shared

        gc.disable()
        cycle = [open_stream()]
        cycle.append(cycle)
        next(cycle[0])
        del cycle
        with shared.condition:
            gc.collect()
        """,
        hang_after(1),
    )
    assert (result.returncode, list_systems(result.uploaded)) == (0, ["Stream."])


def test_no_client_is_imported_and_those_imported_later_are_patched(run_python, api, tmp_path):
    result = run_python(
        """
        import os, sys
        from prefixscope_capture import capture

        capture(file="log.jsonl")
        print([name for name in ["httpx", "httpx2", "botocore", "aiobotocore", "anthropic", "asyncio"] if name in sys.modules])

        import anthropic, boto3, botocore.httpsession
        from capture_stubs import BODY, CONVERSE

        anthropic.Anthropic(base_url=os.environ["API"], api_key="k").messages.create(**BODY)
        keys = {"aws_access_key_id": "a", "aws_secret_access_key": "b", "region_name": "us-east-1"}
        boto3.client("bedrock-runtime", endpoint_url=os.environ["API"], **keys).converse(**CONVERSE)
        print(type(botocore.httpsession.__loader__).__name__)
        """,
        API=api.url,
    )
    assert (result.stdout.split(), result.stderr) == (["[]", "SourceFileLoader"], "")
    assert len(parse_lines((tmp_path / "log.jsonl").read_bytes())) == 2


def test_httpx2_under_the_name_of_httpx_logs_once(run_python, api, tmp_path):
    pytest.importorskip("httpx2")
    program = "import httpx._client; capture(file='log.jsonl'); post()"
    result = run_python("import httpx2; httpx2.alias_httpx()", AGENT, program, API=api.url)
    assert (result.stderr, len(parse_lines((tmp_path / "log.jsonl").read_bytes()))) == ("", 1)


def test_a_client_that_cannot_be_patched_still_imports_and_gives_a_warning(run_python, tmp_path):
    (tmp_path / "httpx").mkdir()
    (tmp_path / "httpx/_client.py").write_text("class Client: pass")
    (tmp_path / "httpx/__init__.py").write_text("from . import _client")
    result = run_python("from prefixscope_capture import capture; capture(file='log.jsonl'); import httpx")
    assert result.returncode == 0
    assert "Calls through httpx are not logged" in result.stderr


WRAPPERS = """
    import functools, httpx

    seen = []

    def wrap(owner, name):
        inner = getattr(owner, name)
        setattr(owner, name, functools.wraps(inner)(lambda *args, **kwargs: seen.append(name) or inner(*args, **kwargs)))

    wrap(httpx.HTTPTransport, "handle_request")
    wrap(httpx.Client, "_send_single_request")
    wrap(httpx.Client, "send")
"""


@pytest.mark.parametrize("pieces", [(WRAPPERS, AGENT), (AGENT, WRAPPERS)], ids=["before", "after"])
def test_other_wrappers_go_on_working(run_python, api, tmp_path, pieces):
    program = "import json; capture(file='second.jsonl').stop(); post(); print(json.dumps(seen))"
    result = run_python(*pieces, program, API=api.url)
    assert json.loads(result.stdout) == ["send", "_send_single_request", "handle_request"]
    assert len(parse_lines((tmp_path / "log.jsonl").read_bytes())) == 1
