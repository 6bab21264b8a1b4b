import { ABSENT } from "@/lib/json/node";
import type { DraftRequest } from "../call";
import { cassette, recordedRequest, recordedResponse } from "./cassette";
import type { Format } from "./format";
import { readHttpCall } from "./http-call";

/** vcrpy as LangChain's tests write it: all requests, and then all responses in the same order. */
export const cassetteLists: Format = {
  id: "cassette-lists",
  name: "Test cassette",
  cannotProve: cassette.cannotProve,
  recognises: ({ within }) => within === "vcr-requests" || within === "vcr-responses",
  open(reading) {
    /** Null for other traffic, which has its response too. */
    let asked: (DraftRequest | null)[] = [];
    let answered = 0;
    return {
      read(found) {
        const { node, within } = found;
        if (within === "vcr-requests") {
          const call = { ...recordedRequest(node), format: cassetteLists.id, response: null };
          asked.push(node === ABSENT ? null : readHttpCall(found, call, reading));
          return;
        }
        const draft = asked[answered++];
        if (draft) draft.answer = reading.collector.answer(recordedResponse(node));
      },
      endFile() {
        [asked, answered] = [[], 0];
      },
    };
  },
};
