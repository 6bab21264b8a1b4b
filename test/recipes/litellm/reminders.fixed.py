from common import MODEL

import litellm
from scenario import INSTRUCTIONS, TOOLS, converse, reminder, run_tool

# #region shown
messages = []


async def chat(text):
    messages.append({"role": "user", "content": text})
    while True:
        # The reminder stays in the history.
        messages.append({"role": "system", "content": reminder()})
        reply = await litellm.anthropic.messages.acreate(
            model=MODEL,
            max_tokens=16_000,
            system=INSTRUCTIONS,
            tools=TOOLS,
            messages=messages,
        )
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
