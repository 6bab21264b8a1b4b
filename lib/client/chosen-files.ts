/** A file with its path from the folder that was dropped or picked, which is how problems name it. */
export interface ChosenFile {
  path: string;
  file: Blob;
}

/** Inside a folder, dot files are the system's or git's. */
const isHidden = (path: string): boolean => path.includes("/.");

export function pickedFiles(files: Iterable<File>): ChosenFile[] {
  return [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file })).filter(({ path }) => !isHidden(path));
}

async function* filesUnder(entry: FileSystemEntry): AsyncGenerator<ChosenFile> {
  const path = entry.fullPath.slice(1);
  if (isHidden(path)) return;
  if (entry.isFile) {
    yield { path, file: await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject)) };
    return;
  }
  // A reader gives a folder in batches, and an empty one at the end.
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return;
    for (const child of batch) yield* filesUnder(child);
  }
}

/** Call it in the drop event itself: the browser empties the transfer afterwards. */
export async function droppedFiles(transfer: DataTransfer): Promise<ChosenFile[]> {
  const items = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files: ChosenFile[] = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) for await (const found of filesUnder(entry)) files.push(found);
    else if (file) files.push({ path: file.name, file });
  }
  return files;
}
