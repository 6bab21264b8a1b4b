// MOVED
export { serverModels } from "./runtime";
