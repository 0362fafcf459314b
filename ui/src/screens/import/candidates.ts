import type { ImportCandidate, ImportOrigin, ImportPreview } from "../../api/generated";

export const INSTALLED: ImportOrigin = { type: "installed", project: null };

export function candidatesOf(preview: ImportPreview | undefined): ImportCandidate[] {
  return preview?.groups.flatMap((group) => group.servers) ?? [];
}

export function tickedAtFirst(candidate: ImportCandidate): boolean {
  return candidate.skip_reason === null;
}

/** The last part of a path, on any system. */
export function baseName(path: string): string {
  return path.split(/[\\/]/).at(-1) ?? path;
}
