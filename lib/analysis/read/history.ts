// MOVED
export * from "./history/nodes";
