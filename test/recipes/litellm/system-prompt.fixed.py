from datetime import date

from common import MODEL

import litellm
from scenario import INSTRUCTIONS, TOOLS, converse, current_mode, run_tool

# #region shown
messages = []


async def chat(text):
    messages.append({"role": "user", "content": text})
    # What varies, such as the date or the mode, is said when it changes.
    state = f"Today is {date.today()}. {current_mode()}"
    said = [message["content"] for message in messages if message["role"] == "system"]
    if said[-1:] != [state]:
        messages.append({"role": "system", "content": state})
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
