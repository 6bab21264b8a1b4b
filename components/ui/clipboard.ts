/** The older way, which needs no TLS. It takes no field and moves no focus, so it works inside a dialog too. */
function copyByCommand(text: string): boolean {
  const listening = new AbortController();
  const { signal } = listening;
  // Safari copies nothing without a selection, unless this event is cancelled.
  document.addEventListener("beforecopy", (event) => event.preventDefault(), { signal });
  document.addEventListener(
    "copy",
    (event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    },
    { signal },
  );
  const copied = document.execCommand("copy");
  listening.abort();
  return copied;
}

/** Whether it was copied. A page over plain HTTP has no `navigator.clipboard`, unless it is on localhost. */
export async function copyText(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyByCommand(text);
  }
}
