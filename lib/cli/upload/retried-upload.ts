import { setTimeout as sleep } from "node:timers/promises";
import { counted } from "@/lib/base/words";
import { LONGEST_WAIT_MS, PassingFault } from "@/lib/capture/upload-queue";
import { warn } from "../shared/terminal";

const RETRIES = 5;

/** Tries again where the server says when. `obstacle` is why this upload can go only once. */
export async function retried(upload: () => Promise<void>, obstacle: string | null): Promise<void> {
  for (let retry = 1; ; retry++) {
    try {
      return await upload();
    } catch (error) {
      if (!(error instanceof PassingFault) || error.afterMs === null) throw error;
      const wait = counted(Math.ceil(error.afterMs / 1000), "second");
      const end = retry > RETRIES ? `Gave up after ${RETRIES} retries.` : obstacle;
      if (end || error.afterMs > LONGEST_WAIT_MS)
        throw new Error([error.message, end, `Try again in ${wait}.`].filter(Boolean).join(" "));
      warn(`${error.message} Trying again in ${wait} (retry ${retry} of ${RETRIES}).`);
      await sleep(error.afterMs);
    }
  }
}
