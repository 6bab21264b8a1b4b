import { expect, test } from "vitest";
import { summariseDeletion, summariseTagging } from "@/components/home/outcome-words";
import { diffTags } from "@/components/home/tag-text";
import { buildListPath } from "@/lib/client/list-params";
import { buildFindingPath } from "@/lib/protocol/fingerprint";

test.each([
  [["a", "b"], "a, b", [], []],
  [["a", "b"], " b,c,, c", ["c"], ["a"]],
  [["eu, west"], "eu, west, prod", ["prod"], []],
  [["eu, west"], "eu", ["eu"], ["eu, west"]],
])("the tags %j, edited to read %j, add %j and remove %j", (shown, text, addTags, removeTags) => {
  expect(diffTags(shown, text)).toEqual({ addTags, removeTags });
});

test("an outcome is a success only where nothing fell short", () => {
  expect(summariseDeletion({ deleted: ["a"], forbidden: [], missing: [] })).toEqual({ tone: "ok", text: "Deleted 1 session." });
  expect(summariseDeletion({ deleted: [], forbidden: ["a", "b"], missing: ["c"] })).toEqual({
    tone: "risk",
    text: "Deleted 0 sessions. 2 were kept: only the uploader or an admin can delete a session. 1 was already gone.",
  });
  expect(summariseTagging({ tagged: ["a", "b"], full: ["c"], missing: [] })).toEqual({
    tone: "risk",
    text: "Updated the tags of 2 sessions. 1 was left unchanged: a session can have at most 20 tags.",
  });
});

test("the screens ask for side calls to be folded, unless the reader chose otherwise", () => {
  expect(
    [{}, { q: "a", sideCalls: "fold" as const }, { sideCalls: "show" as const }].map((params) => buildListPath(params)),
  ).toEqual(["/api/sessions?sideCalls=fold", "/api/sessions?q=a&sideCalls=fold", "/api/sessions?sideCalls=show"]);
});

test("a link to an edit names its kind, even where it has none", () => {
  expect(buildFindingPath("s", "system_changed:date")).toBe("/sessions/s?cause=system_changed&kind=date");
  expect(buildFindingPath("s", "system_changed")).toBe("/sessions/s?cause=system_changed&kind=");
});
