import json
from datetime import date

from common import MODEL, client, run_tools

from scenario import INSTRUCTIONS, TOOLS, converse, current_mode

# #region shown
messages = []


def chat(text):
    messages.append({"role": "user", "content": text})
    # What varies, such as the date or the mode, is said when it changes.
    state = f"Today is {date.today()}. {current_mode()}"
    said = [message["content"] for message in messages if message["role"] == "system"]
    if said[-1:] != [state]:
        messages.append({"role": "system", "content": state})
    while True:
        body = {
            "anthropic_version": "bedrock-2023-05-31",
            "max_tokens": 16_000,
            "system": INSTRUCTIONS,
            "tools": TOOLS,
            "messages": messages,
        }
        reply = json.load(client.invoke_model(modelId=MODEL, body=json.dumps(body))["body"])
        messages.append({"role": "assistant", "content": reply["content"]})
        if reply["stop_reason"] != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(reply["content"])})


# #endregion

converse(chat)
