/** A file that the user dropped or picked. `path` starts at the chosen folder, and names the file in error messages. */
export interface ChosenFile {
  path: string;
  file: Blob;
}

/** Dot files inside a chosen folder belong to the operating system or to git, and are skipped. */
const isHidden = (path: string): boolean => path.includes("/.");

export function listPickedFiles(files: Iterable<File>): ChosenFile[] {
  return [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file })).filter(({ path }) => !isHidden(path));
}

async function* walkFiles(entry: FileSystemEntry): AsyncGenerator<ChosenFile> {
  const path = entry.fullPath.slice(1);
  if (isHidden(path)) return;
  if (entry.isFile) {
    yield { path, file: await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject)) };
    return;
  }
  // `readEntries` returns a folder in batches, and an empty batch at the end.
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return;
    for (const child of batch) yield* walkFiles(child);
  }
}

/** Must be called synchronously in the drop event, because the browser empties the `DataTransfer` afterwards. */
export async function readDroppedFiles(transfer: DataTransfer): Promise<ChosenFile[]> {
  const items = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files: ChosenFile[] = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) for await (const found of walkFiles(entry)) files.push(found);
    else if (file) files.push({ path: file.name, file });
  }
  return files;
}
