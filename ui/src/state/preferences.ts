// The owner's choices about the window itself. The engine never sees them.

import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { Mode } from "../api/generated";
import { openBuyer, useRoute } from "./route";

export type Theme = "system" | "light" | "dark";

type Preferences = {
  theme: Theme;
  /** Whose figures Feed, Earnings, Buyers and the sidebar show. It never changes a server's mode. */
  ledger: Mode;
};

export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ theme: "system", ledger: "test" }), { name: "preferences" }),
);

export const useLedger = () => usePreferences((preferences) => preferences.ledger);

export function showLedger(ledger: Mode): void {
  // A buyer belongs to one ledger.
  if (useRoute.getState().screen === "buyers" && ledger !== usePreferences.getState().ledger) openBuyer(undefined);
  usePreferences.setState({ ledger });
}

export function followTheme(): void {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const { theme } = usePreferences.getState();
    const system = systemIsDark.matches ? "dark" : "light";
    document.documentElement.dataset.theme = theme === "system" ? system : theme;
  };
  apply();
  systemIsDark.addEventListener("change", apply);
  usePreferences.subscribe(apply);
}
