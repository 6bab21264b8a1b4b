/** The most sessions that one API call can tag or delete, so that their ids fit in a small JSON body. */
export const MAX_SELECTED_SESSIONS = 1000;
