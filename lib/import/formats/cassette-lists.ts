import { ABSENT } from "@/lib/json/node";
import type { DraftRequest } from "../call";
import { cassette, readRecordedRequest, readRecordedResponse } from "./cassette";
import type { Format } from "./format";
import { readHttpCall } from "./http-call";

/** The vcrpy cassettes of LangChain's tests: a list of all requests, and then a list of all responses in the same order. */
export const cassetteLists: Format = {
  id: "cassette-lists",
  name: "Test cassette",
  cannotProve: cassette.cannotProve,
  recognises: ({ within }) => within === "vcr-requests" || within === "vcr-responses",
  open(reading) {
    /** One entry for each request. Other traffic is null, and keeps its position because it has a response too. */
    let drafts: (DraftRequest | null)[] = [];
    let responsesRead = 0;
    return {
      read(found) {
        const { node, within } = found;
        if (within === "vcr-requests") {
          const call = { ...readRecordedRequest(node), format: cassetteLists.id, response: null };
          drafts.push(node === ABSENT ? null : readHttpCall(found, call, reading));
          return;
        }
        const draft = drafts[responsesRead++];
        if (draft) draft.answer = reading.collector.storeResponse(readRecordedResponse(node));
      },
      endFile() {
        drafts = [];
        responsesRead = 0;
      },
    };
  },
};
