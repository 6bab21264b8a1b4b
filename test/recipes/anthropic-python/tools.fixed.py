from common import MODEL, client, run_tools

from scenario import INSTRUCTIONS, TOOLS, allowed_tools, converse

# #region shown
messages = []
offered = {tool["name"] for tool in TOOLS}  # Store it with the messages.


def chat(text):
    global offered
    messages.append({"role": "user", "content": text})
    allowed = set(allowed_tools())
    changes = [
        {
            "type": "tool_addition" if name in allowed else "tool_removal",
            "tool": {"type": "tool_reference", "name": name},
        }
        for name in sorted(allowed ^ offered)
    ]
    if changes:
        messages.append({"role": "system", "content": changes})
    offered = allowed
    while True:
        reply = client.beta.messages.create(
            model=MODEL,
            max_tokens=16_000,
            system=INSTRUCTIONS,
            tools=TOOLS,
            messages=messages,
            betas=["mid-conversation-tool-changes-2026-07-01"],
        )
        messages.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(reply.content)})


# #endregion

converse(chat)
