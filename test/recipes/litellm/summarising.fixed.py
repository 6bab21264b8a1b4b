from common import MODEL

import litellm
from scenario import INSTRUCTIONS, TOOLS, converse, run_tool

# #region shown
messages = []
compaction = {"type": "compact_20260112", "trigger": {"type": "input_tokens", "value": 100_000}}


async def chat(text):
    messages.append({"role": "user", "content": text})
    while True:
        reply = await litellm.anthropic.messages.acreate(
            model=MODEL,
            max_tokens=16_000,
            system=INSTRUCTIONS,
            tools=TOOLS,
            messages=messages,
            extra_headers={"anthropic-beta": "compact-2026-01-12"},
            context_management={"edits": [compaction]},
        )
        # The summary comes as a block of a reply, so store each reply whole.
        messages.append({"role": "assistant", "content": reply["content"]})
        if reply["stop_reason"] != "tool_use":
            return
        results = []
        for block in reply["content"]:
            if block["type"] == "tool_use":
                output = run_tool(block["name"], block["input"])
                results.append(
                    {"type": "tool_result", "tool_use_id": block["id"], "content": output}
                )
        messages.append({"role": "user", "content": results})


# #endregion

converse(chat)
