import json

from common import run_turn

from scenario import INSTRUCTIONS, PROFILE, converse

messages = []
store = {}


async def chat(text):
    messages.append({"role": "user", "content": text})
    profile = json.loads(store["profile"]) if store else PROFILE
    await run_turn(messages, system=f"{INSTRUCTIONS}\n{json.dumps(profile)}")
    store["profile"] = json.dumps(profile, sort_keys=True)


converse(chat)
