/**
 * Copies with `execCommand`, which works without TLS. It needs no hidden field and moves no focus, so it also works inside a
 * dialog.
 */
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

/** Returns whether the text was copied. Over plain HTTP there is no `navigator.clipboard`, except on localhost. */
export async function copyText(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyByCommand(text);
  }
}
