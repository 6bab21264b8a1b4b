import { expect, test } from "vitest";
import { z } from "zod";
import { parseInput } from "@/lib/server/input";
import { emailField, passwordField } from "@/lib/server/team/fields";

const schema = z
  .strictObject({
    tags: z.array(z.string().min(1).max(50)).max(2),
    pageSize: z.int().min(1).max(2000),
    sort: z.enum(["time", "cost", "turns"]),
    from: z.iso.date(),
    email: emailField,
    newPassword: passwordField,
    expiresAt: z.string("Give a time."),
    shape: z.object({ kind: z.string() }),
  })
  .partial();

function refusalOf(input: unknown) {
  try {
    parseInput(schema, input);
  } catch (error) {
    return error;
  }
}

test.each([
  [{ tags: ["ok", "x".repeat(51)] }, "Tag 2 must have at most 50 characters."],
  [{ tags: [""] }, "Tag 1 must not be empty."],
  [{ tags: ["a", "b", "c"] }, "The tags must number at most 2."],
  [{ tags: "a" }, "The tags must be a list."],
  [{ pageSize: 0 }, "The page size must be at least 1."],
  [{ pageSize: 2001 }, "The page size must be at most 2,000."],
  [{ pageSize: 1.5 }, "The page size must be a whole number."],
  [{ sort: "size" }, "The sort must be time, cost, or turns."],
  [{ from: "yesterday" }, "The first day must be a date, such as 2027-01-31."],
  [{ email: "ada" }, "The e-mail address must be like ada@example.com."],
  [{ newPassword: "short" }, "The new password must have at least 10 characters."],
  [{ expiresAt: 1 }, "Give a time."],
  [{ shape: {} }, "The kind must be given."],
  [{ "colour\u001b": 1 }, "The input cannot have “colour\uFFFD”."],
  [null, "The input must be a JSON object."],
])("%j is refused in words", (input, message) => {
  expect(refusalOf(input)).toMatchObject({ status: 400, code: "invalid_input", message });
});

test("a script gets the paths of the fields beside the sentences", () => {
  expect(refusalOf({ tags: [""], pageSize: 0 })).toMatchObject({
    message: "Tag 1 must not be empty. The page size must be at least 1.",
    details: { fields: ["tags.0", "pageSize"] },
  });
});
