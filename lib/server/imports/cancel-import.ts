// MOVED
export type { Cancellation } from "./progress";
