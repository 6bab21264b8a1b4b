// MOVED
export { mayHoldSecret } from "./request-body";
export { cleanUrl, keptHeaders, MASK, maskPath, REQUEST_ID_HEADERS, SESSION_HEADERS, toLoggedUrl } from "./request-head";
