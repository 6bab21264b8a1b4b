from common import MODEL, client, run_tools

from scenario import INSTRUCTIONS, TOOLS, converse, reminder

# #region shown
messages = []


def chat(text):
    messages.append({"role": "user", "content": text})
    while True:
        # The reminder stays in the history. The API hides it once the next user message arrives.
        messages.append({"role": "system", "clear_at": "next_user_message", "content": reminder()})
        reply = client.beta.messages.create(
            model=MODEL,
            max_tokens=16_000,
            system=INSTRUCTIONS,
            tools=TOOLS,
            messages=messages,
            betas=["mid-conversation-system-clear-at-2026-08-21"],
        )
        messages.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(reply.content)})


# #endregion

converse(chat)
