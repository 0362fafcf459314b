// The dialogs that belong to no screen, so that they outlast a change of screen.

import { create } from "zustand";
import type { BackupFile, ImportOrigin, Isolation, ServerView } from "../api/generated";
import type { Draft } from "../components/launch/draft";

/** What the owner had entered beside a command line when it turned out to need a review. */
export type FilledIn = Omit<Draft, "line"> & { name?: string; isolation?: Isolation };

export type WindowDialog =
  | { type: "palette" | "shortcuts" | "issue-key" | "back-up" | "move" | "resume" }
  | { type: "restore"; file?: BackupFile }
  | { type: "import"; origin: ImportOrigin; ticked?: string[]; filledIn?: FilledIn }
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
