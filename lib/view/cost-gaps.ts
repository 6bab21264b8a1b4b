// MOVED
export * from "./cost-text";
