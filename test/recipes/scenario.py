"""The application around each Python recipe: a user with four questions, and state that changes between them."""

import asyncio
import inspect
import itertools
import json

QUESTIONS = ["Why do refunds fail?", "Which tests cover that?", "Fix it.", "What is left to do?"]
INSTRUCTIONS = "You maintain the checkout service."
# Its keys are not in sorted order.
PROFILE = {"timezone": "Europe/Lisbon", "plan": "team"}
TOOLS = [
    {
        "name": "search",
        "description": "Searches the code.",
        "input_schema": {
            "type": "object",
            "properties": {"query": {"type": "string"}},
            "required": ["query"],
        },
    },
    {
        "name": "edit",
        "description": "Edits a file.",
        "input_schema": {
            "type": "object",
            "properties": {"path": {"type": "string"}},
            "required": ["path"],
        },
    },
]

asked = 0
steps = itertools.count(1)


def converse(chat):
    async def ask_all():
        global asked
        for question in QUESTIONS:
            asked += 1
            answer = chat(question)
            if inspect.isawaitable(answer):
                await answer

    asyncio.run(ask_all())


def current_mode():
    return "Mode: plan. Change no file." if asked < 3 else "Mode: build. You may change files."


def allowed_tools():
    return ["search"] if asked == 2 else ["search", "edit"]


def reminder():
    return f"Keep the to-do list current. This is step {next(steps)}."


def retrieve(question):
    return f'<context>\nNotes on "{question}": refunds go through the ledger.\n</context>'


def run_tool(name, arguments):
    if name == "edit":
        return f"Edited {arguments['path']}."
    return json.dumps(
        {"summary": "Refunds round twice. " * 30, "path": "src/refund.ts", "line": 42}
    )


def find_questions(messages):
    """The indexes of the user's own messages in a history in the Messages API's shape."""
    return [index for index, message in enumerate(messages) if isinstance(message["content"], str)]
