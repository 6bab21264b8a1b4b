/** The most sessions that one call tags or deletes. Their ids fit in a small JSON body. */
export const MAX_CHOSEN = 1000;
