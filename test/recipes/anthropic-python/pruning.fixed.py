from common import MODEL, client, run_tools

from scenario import INSTRUCTIONS, TOOLS, converse

# #region shown
messages = []
clearing = {
    "type": "clear_tool_uses_20250919",
    "trigger": {"type": "input_tokens", "value": 100_000},
    "keep": {"type": "tool_uses", "value": 3},
}


def chat(text):
    messages.append({"role": "user", "content": text})
    while True:
        reply = client.beta.messages.create(
            model=MODEL,
            max_tokens=16_000,
            system=INSTRUCTIONS,
            tools=TOOLS,
            messages=messages,
            betas=["context-management-2025-06-27"],
            context_management={"edits": [clearing]},
        )
        messages.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(reply.content)})


# #endregion

converse(chat)
