import { describe, expect, test } from "vitest";
import { readPlace } from "@/lib/client/session-place";
import { buildAddress, resolveAddress } from "@/lib/view/timeline/address";
import { listBreaks, locateAmongBreaks } from "@/lib/view/timeline/breaks";
import { buildOutline } from "@/lib/view/timeline/outline";
import { findHighlighted, pointAtBlock, pointAtEdit, pointAtRequest, stepAcross, stepDown } from "@/lib/view/timeline/selection";
import { drawn } from "./drawn-view";

const outline = drawn("--^-^-", "+.XXXX", " +XX  ", "  +.XX", "    +.");
const NOWHERE = { requestAnchor: null, cause: null, kind: null, blockAnchor: null };

describe("an address", () => {
  test("that is empty opens on the first break, or on the last turn where there is none", () => {
    expect(resolveAddress(outline, NOWHERE)).toEqual(pointAtEdit(outline, 0));
    expect(resolveAddress(drawn("---", "+.."), NOWHERE)).toEqual(pointAtRequest(2));
  });

  test("gives back the selection that it was made from", () => {
    for (const selection of [pointAtRequest(3), pointAtBlock(2, 4), pointAtEdit(outline, 1)]) {
      expect(resolveAddress(outline, buildAddress(outline, selection))).toEqual(selection);
    }
  });

  test("still names the same edit after a worse finding has come in front of it", () => {
    const { findings, edits } = outline.view;
    const grown = buildOutline({
      ...outline.view,
      findings: [{ ...findings[0], cause: "tools_changed" }, findings[0]],
      edits: edits.map((edit) => ({ ...edit, findingIndex: 1 })),
    });
    expect(resolveAddress(grown, buildAddress(outline, pointAtEdit(outline, 1)))).toMatchObject({
      editIndex: 1,
      findingIndex: 1,
    });
  });

  test("tells two findings of one cause apart, at one request too, and by its request where it has no kind", () => {
    const { findings, edits } = outline.view;
    const two = buildOutline({
      ...outline.view,
      findings: ["date", "secret_removed"].map((kind) => ({ ...findings[0], kind })),
      edits: [edits[0], { ...edits[0], findingIndex: 1 }, { ...edits[1], findingIndex: 1 }],
    });
    for (const selection of [0, 1, 2].map((index) => pointAtEdit(two, index)))
      expect(resolveAddress(two, buildAddress(two, selection))).toEqual(selection);
    expect(resolveAddress(two, { ...buildAddress(two, pointAtEdit(two, 2)), kind: null })).toEqual(pointAtEdit(two, 2));
  });

  describe("in a session that grows", () => {
    const anchored = ({ view }, first: number) =>
      buildOutline({ ...view, requests: view.requests.map((request, index) => ({ ...request, anchor: first + index })) });
    // The later piece has lost the first block with its turn, so block numbers move as well.
    const piece = anchored(drawn("^-^-", "XX  ", "+.XX", "  +."), 12);
    const whole = anchored(drawn("--^-^-", "+.    ", " +XX  ", "  +.XX", "    +."), 10);

    test("still names the same edit, request and block after an earlier piece of the log has come", () => {
      expect(resolveAddress(whole, buildAddress(piece, pointAtEdit(piece, 1)))).toEqual(pointAtEdit(whole, 1));
      expect(resolveAddress(whole, buildAddress(piece, pointAtRequest(1)))).toEqual(pointAtRequest(3));
      expect(resolveAddress(whole, buildAddress(piece, pointAtBlock(1, 3)))).toEqual(pointAtBlock(2, 5));
    });

    test("still names the same call after a record from nearer to the API has replaced the first", () => {
      const requests = whole.view.requests.map((request) => ({
        ...request,
        anchor: request.anchor + 50,
        otherAnchors: [request.anchor],
      }));
      const bothSides = buildOutline({ ...whole.view, requests });
      for (const selection of [pointAtRequest(3), pointAtBlock(2, 5), pointAtEdit(whole, 1)]) {
        expect(resolveAddress(bothSides, buildAddress(whole, selection))).toEqual(selection);
      }
    });
  });

  test.each([
    ["?request=4&at=104", pointAtRequest(3)],
    ["?request=5&at=105&cause=system_changed", pointAtEdit(outline, 1)],
    ["?request=5&at=105&block=3&blockAt=104.3", pointAtBlock(2, 4)],
    ["?cause=system_changed&kind=", pointAtEdit(outline, 0)],
  ])("that version 0.2.0 wrote opens on its selection: %s", (search, selection) => {
    expect(resolveAddress(outline, readPlace(search))).toEqual(selection);
  });

  test("of an alert opens the finding of its kind, not the first of its cause", () => {
    const [finding] = outline.view.findings;
    const two = buildOutline({
      ...outline.view,
      findings: [
        { ...finding, kind: "date" },
        { ...finding, kind: "added", firstRequestIndex: 4 },
      ],
    });
    const opened = (kind: string) => resolveAddress(two, { ...NOWHERE, cause: finding.cause, kind }).findingIndex;
    expect(["added", "date", "gone"].map(opened)).toEqual([1, 0, 0]);
  });

  test("is followed as far as it fits the session", () => {
    const stale = { ...NOWHERE, requestAnchor: 104, cause: "media_changed", blockAnchor: "104.99" };
    expect(resolveAddress(outline, stale)).toEqual(pointAtRequest(3));
    expect(resolveAddress(outline, { ...NOWHERE, requestAnchor: 99 })).toEqual(pointAtEdit(outline, 0));
  });
});

test("an edit lights the blocks that it broke, and a block the edit that broke it", () => {
  expect([...findHighlighted(outline, pointAtEdit(outline, 0)).blocks]).toEqual([0, 1]);
  expect([...findHighlighted(outline, pointAtBlock(2, 5)).edits]).toEqual([1]);
});

describe("moving", () => {
  test("across stays on a block until it ends, and then lands on the request's edit", () => {
    expect(stepAcross(outline, pointAtBlock(1, 2), 1)).toEqual(pointAtBlock(1, 3));
    expect(stepAcross(outline, pointAtBlock(1, 3), 1)).toEqual(pointAtEdit(outline, 1));
  });

  test("across stops at the ends", () => {
    expect(stepAcross(outline, pointAtRequest(3), -10)).toEqual(pointAtRequest(0));
    expect(stepAcross(outline, pointAtRequest(3), Number.POSITIVE_INFINITY)).toEqual(pointAtRequest(5));
  });

  test("across passes over the requests of another conversation", () => {
    const requests = outline.view.requests.map((request, index) => ({ ...request, conversationIndex: index % 2 }));
    const two = buildOutline({ ...outline.view, conversations: [{}, {}], requests });
    expect(stepAcross(two, pointAtRequest(1), 1)).toEqual(pointAtRequest(3));
  });

  test("down goes through the request's edit and then the blocks that it holds", () => {
    const visited = [pointAtRequest(4)];
    for (let step = 0; step < 5; step++) visited.push(stepDown(outline, visited.at(-1), 1));
    expect(visited.slice(1)).toEqual([
      pointAtEdit(outline, 1),
      pointAtBlock(0, 4),
      pointAtBlock(2, 4),
      pointAtBlock(3, 4),
      pointAtBlock(3, 4),
    ]);
  });

  test("finds the breaks on either side", () => {
    const [first, second] = [pointAtEdit(outline, 0), pointAtEdit(outline, 1)];
    expect(locateAmongBreaks(listBreaks(outline), pointAtRequest(3))).toEqual({ number: null, previous: first, next: second });
    expect(locateAmongBreaks(listBreaks(outline), second)).toEqual({ number: 2, previous: first, next: undefined });
  });
});
