import json
import sqlite3

from common import MODEL

import litellm
from scenario import INSTRUCTIONS, PROFILE, TOOLS, converse, run_tool

chat_id = "chat"
db = sqlite3.connect(":memory:")
db.execute("create table chats (id text primary key, prompt text, messages text default '[]')")
db.execute("insert into chats (id) values (?)", [chat_id])


# #region shown
# chats.prompt is a text column. It holds the string that was sent, not the dict that it was made from.
async def chat(text):
    system, stored = db.execute(
        "select prompt, messages from chats where id = ?", [chat_id]
    ).fetchone()
    system = system or f"{INSTRUCTIONS}\n{json.dumps(PROFILE)}"
    messages = [*json.loads(stored), {"role": "user", "content": text}]
    while True:
        reply = await litellm.anthropic.messages.acreate(
            model=MODEL,
            max_tokens=16_000,
            system=system,
            tools=TOOLS,
            messages=messages,
        )
        messages.append({"role": "assistant", "content": reply["content"]})
        if reply["stop_reason"] != "tool_use":
            break
        results = []
        for block in reply["content"]:
            if block["type"] == "tool_use":
                output = run_tool(block["name"], block["input"])
                results.append(
                    {"type": "tool_result", "tool_use_id": block["id"], "content": output}
                )
        messages.append({"role": "user", "content": results})
    saved = [system, json.dumps(messages), chat_id]
    db.execute("update chats set prompt = ?, messages = ? where id = ?", saved)


# #endregion

converse(chat)
