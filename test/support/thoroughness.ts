/** `npm run test:all` sets TEST_ALL. Without it, exhaustive tests try a fixed sample, so that `npm test` stays quick. */
export const IS_THOROUGH = process.env.TEST_ALL === "1";

/** How many runs a property gets: `thorough` under `npm run test:all`, otherwise a fifth of that. */
export const runCount = (thorough: number): number => (IS_THOROUGH ? thorough : Math.ceil(thorough / 5));
