from common import MODEL, client, run_tools

from scenario import INSTRUCTIONS, TOOLS, converse

# #region shown
messages = []


def chat(text):
    messages.append({"role": "user", "content": text})
    while True:
        reply = client.messages.create(
            model=MODEL,
            max_tokens=16_000,
            system=INSTRUCTIONS,
            tools=TOOLS,
            messages=messages,
        )
        # Every block, in its order: also thinking with empty text, and redacted_thinking.
        messages.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(reply.content)})


# #endregion

converse(chat)
