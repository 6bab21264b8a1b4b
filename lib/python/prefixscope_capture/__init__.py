"""Logs this process's calls to Claude, in the format and with the promises of the `fetch` wrapper in `lib/capture`.

    from prefixscope_capture import capture

    capture(file="agent.jsonl")

`hooks` sees each request that httpx, httpx2 or botocore sends. A call to a model (`model_calls.py`) is held until its reply ends
(`open_call.py`). If it is Claude's (`call_sorter.py`), it is formatted without credentials (`log_line.py`). `capture_log.py` then
appends the line to a file (`log_file.py`), queues it for a dashboard (`upload_queue.py`), or both. `process.py` handles forks and
the exit.
"""

from .handle import Capture, Flushed, capture

__all__ = ["Capture", "Flushed", "capture"]
