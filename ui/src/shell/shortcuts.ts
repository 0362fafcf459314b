import { tinykeys } from "tinykeys";
import { closeDialog, isAnyDialogOpen, openDialog, useDialog } from "../state/dialog";
import { showLedger, usePreferences } from "../state/preferences";
import { navigate } from "../state/route";
import { SCREEN_NAMES, SCREENS } from "./screens";

export const MOD = navigator.platform.startsWith("Mac") ? "⌘" : "Ctrl";

type Shortcut = { label: string; keys: string[]; run: () => void };

export const SHORTCUTS: Shortcut[] = [
  { label: "Search, or run a command", keys: [MOD, "K"], run: () => openDialog({ type: "palette" }) },
  ...SCREEN_NAMES.map((screen) => ({
    label: SCREENS[screen].label,
    keys: [MOD, SCREENS[screen].key],
    run: () => navigate({ screen }),
  })),
  {
    label: "Show the other ledger",
    keys: [MOD, "L"],
    run: () => showLedger(usePreferences.getState().ledger === "test" ? "live" : "test"),
  },
  {
    label: "Search this screen",
    keys: ["/"],
    run: () => document.querySelector<HTMLElement>("main [role=searchbox]")?.focus(),
  },
  { label: "Keyboard shortcuts", keys: ["?"], run: () => openDialog({ type: "shortcuts" }) },
];

// Some layouts need Shift for a sign. Others need it for a digit, so those go by the key's place.
function patternsOf([first = "", key]: string[]): string[] {
  if (key === undefined) return [first, `Shift+${first}`];
  return [`$mod+${/\d/.test(key) ? `Digit${key}` : key}`];
}

function handle({ keys, run }: Shortcut, event: KeyboardEvent): void {
  const isTyping =
    event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea, select");
  if (keys[0] !== MOD && isTyping) return;
  event.preventDefault();
  // Leaving a dialog's screen would lose what was typed in it.
  if (!isAnyDialogOpen()) run();
  else if (keys[1] === "K" && useDialog.getState()?.type === "palette") closeDialog();
}

export function followShortcuts(): void {
  const bindings = SHORTCUTS.flatMap((shortcut) =>
    patternsOf(shortcut.keys).map((pattern) => [pattern, (event: KeyboardEvent) => handle(shortcut, event)]),
  );
  tinykeys(window, Object.fromEntries(bindings));
}
