// MOVED
export { targetModel } from "./models";
