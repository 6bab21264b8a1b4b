"""A tool loop through LiteLLM, traced by the `otel` callback that its proxy uses.

Usage: litellm_agent.py API MODEL [stream] [date]
"""

import asyncio
import os
import sys

import litellm
from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER
from opentelemetry import trace

API, MODEL, *FLAGS = sys.argv[1:]
STREAM = "stream" in FLAGS
SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
RESULT = "Found: café, 設定, 🙂."
litellm.callbacks = ["otel"]


async def ask_in_chat_shape(system, messages):
    tools = [{"type": "function", "function": {"name": "look_up", "description": "Looks up.", "parameters": SCHEMA}}]
    sent = [{"role": "system", "content": system}, *messages]
    reply = await litellm.acompletion(model=MODEL, max_tokens=4000, tools=tools, messages=sent, stream=STREAM)
    if STREAM:
        reply = litellm.stream_chunk_builder([chunk async for chunk in reply])
    message = reply.choices[0].message
    results = [{"role": "tool", "tool_call_id": call.id, "content": RESULT} for call in message.tool_calls or []]
    return [message.model_dump(exclude_none=True), *results]


async def ask_in_messages_shape(system, messages):
    tools = [{"name": "look_up", "description": "Looks up.", "input_schema": SCHEMA}]
    reply = await litellm.anthropic_messages(model=MODEL, max_tokens=4000, system=system, tools=tools, messages=list(messages))
    calls = [block for block in reply["content"] if block["type"] == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": call["id"], "content": RESULT} for call in calls]
    return [{"role": "assistant", "content": reply["content"]}, *([{"role": "user", "content": results}] if results else [])]


async def talk():
    ask = ask_in_chat_shape if API == "chat" else ask_in_messages_shape
    messages = []
    for turn in range(1, 6):
        day = 6 if "date" in FLAGS and turn > 3 else 5
        if not messages or messages[-1]["role"] == "assistant":
            messages.append({"role": "user", "content": f"Question {turn}."})
        try:
            messages += await ask(f"You help with {os.environ['OTEL_SERVICE_NAME']}.\nToday is 2026-10-0{day}.", messages)
        except Exception as error:
            print(error)
            break
    # LiteLLM writes its spans in background tasks.
    others = asyncio.all_tasks() - {asyncio.current_task(), GLOBAL_LOGGING_WORKER._worker_task}
    await asyncio.gather(*others, return_exceptions=True)
    await GLOBAL_LOGGING_WORKER.flush()


asyncio.run(talk())
trace.get_tracer_provider().shutdown()
