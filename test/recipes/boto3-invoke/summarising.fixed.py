import json

from common import MODEL, client, run_tools

from scenario import INSTRUCTIONS, TOOLS, converse

# #region shown
messages = []
compaction = {"type": "compact_20260112", "trigger": {"type": "input_tokens", "value": 100_000}}


def chat(text):
    messages.append({"role": "user", "content": text})
    while True:
        body = {
            "anthropic_version": "bedrock-2023-05-31",
            "anthropic_beta": ["compact-2026-01-12"],
            "max_tokens": 16_000,
            "system": INSTRUCTIONS,
            "tools": TOOLS,
            "messages": messages,
            "context_management": {"edits": [compaction]},
        }
        reply = json.load(client.invoke_model(modelId=MODEL, body=json.dumps(body))["body"])
        # The summary comes as a block of a reply, so store each reply whole.
        messages.append({"role": "assistant", "content": reply["content"]})
        if reply["stop_reason"] != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(reply["content"])})


# #endregion

converse(chat)
