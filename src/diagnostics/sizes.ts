/** Sizes in bytes, for messages. */

/** As people write it, for a kibibyte or more. */
export function showSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(bytes) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${' KMGT'[power]}iB`;
}

export const showBytes = (bytes: number): string =>
  `${bytes} bytes${bytes < 1024 ? '' : ` (${showSize(bytes)})`}`;
