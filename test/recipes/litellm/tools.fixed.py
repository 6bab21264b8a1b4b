from common import MODEL

import litellm
from scenario import INSTRUCTIONS, TOOLS, allowed_tools, converse, run_tool

# #region shown
messages = []


async def chat(text):
    allowed = allowed_tools()
    messages.append(
        {"role": "user", "content": f"{text}\n\nUse only these tools now: {', '.join(allowed)}."}
    )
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
                output = (
                    run_tool(block["name"], block["input"])
                    if block["name"] in allowed
                    else "That tool is not allowed now."
                )
                results.append(
                    {"type": "tool_result", "tool_use_id": block["id"], "content": output}
                )
        messages.append({"role": "user", "content": results})


# #endregion

converse(chat)
