// The dialogs that belong to no screen, so that they outlast a change of screen.

import { create } from "zustand";
import type { BackupFile, ImportOrigin, ServerView } from "../api/generated";

export type WindowDialog =
  | { type: "palette" | "shortcuts" | "issue-key" | "back-up" | "move" | "resume" }
  | { type: "restore"; file?: BackupFile }
  | { type: "import"; origin: ImportOrigin; ticked?: string[] }
  | { type: "remove"; server: string }
  | { type: "price-all"; server: ServerView };

export const useDialog = create<WindowDialog | null>(() => null);

export function openDialog(dialog: WindowDialog): void {
  useDialog.setState(dialog, true);
}

export function closeDialog(): void {
  useDialog.setState(null, true);
}

/** True for a screen's own dialogs too. */
export function isAnyDialogOpen(): boolean {
  return document.querySelector("[role=dialog]") !== null;
}
