"""Asks for structured output and a tool call, and lets the SDK and pydantic validate each reply."""

import datetime
import decimal
import enum
import uuid
from typing import Annotated, Literal

import anthropic
from pydantic import UUID4, BaseModel, Field, HttpUrl


class Colour(str, enum.Enum):
    RED = "red"
    BLUE = "blue"


class Line(BaseModel):
    quantity: int = Field(ge=100, le=105, description="In boxes, not: pieces")


class Card(BaseModel):
    kind: Literal["card"]
    digits: str = Field(pattern=r"^\d{4}$")


class Cash(BaseModel):
    kind: Literal["cash"]


class Order(BaseModel):
    share: float = Field(gt=0, lt=1)
    weeks: int = Field(multiple_of=7, gt=7, lt=21)
    debt: int = Field(lt=-1000)
    price: decimal.Decimal = Field(ge=10, le=20)
    summary: str = Field(min_length=200, max_length=201)
    slug: str = Field(pattern=r"^[a-z]+$", min_length=30)
    quoted: str = Field(pattern="^it's True$")
    lines: list[Line] = Field(min_length=3, max_length=4)
    distinct: set[Annotated[int, Field(ge=1, le=5)]] = Field(min_length=5)
    pair: tuple[Line, Colour]
    limit: Annotated[int, Field(ge=50)] | None
    size: Literal[20, 40]
    digit: Literal["5"]
    agreed: Literal[True]
    payment: Card | Cash = Field(discriminator="kind")
    due: datetime.datetime
    key: uuid.UUID
    random_key: UUID4
    link: HttpUrl


client = anthropic.Anthropic()
tools = [{"name": "order", "input_schema": Order.model_json_schema()}]
messages = [{"role": "user", "content": "Place an order."}]
for _ in range(12):
    reply = client.messages.parse(model="claude-fable-5-1", max_tokens=4000, tools=tools, messages=messages, output_format=Order)
    calls = [block for block in reply.content if block.type == "tool_use"]
    for call in calls:
        Order.model_validate(call.input)
    print("call" if calls else type(reply.parsed_output).__name__)
    results = [{"type": "tool_result", "tool_use_id": call.id, "content": "Done."} for call in calls]
    content = [block.model_dump(exclude_none=True, exclude={"parsed_output"}) for block in reply.content]
    messages += [{"role": "assistant", "content": content}, {"role": "user", "content": results or "Another."}]
