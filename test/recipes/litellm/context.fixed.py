from common import MODEL

import litellm
from scenario import INSTRUCTIONS, TOOLS, converse, retrieve, run_tool

# #region shown
messages = []


async def chat(text):
    # The context is part of the stored message, so every later request has it too.
    messages.append({"role": "user", "content": f"{retrieve(text)}\n\n{text}"})
    while True:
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
