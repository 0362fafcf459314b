import { times } from "../support/times";
import type { Tollbar } from "../support/tollbar";
import { type AppWindow, labelled } from "./app-window";
import { openWindow } from "./desktop";

export const CALLS = `${labelled("Calls")} tbody tr`;
export const TILES = labelled("Filter by outcome");
export const PANE = labelled("Call");
export const LEFT_OUT = labelled("Calls left out");
export const STATE = "main header [role=status]";

export async function openFeed(tollbar: Tollbar): Promise<AppWindow> {
  const app = await openWindow(tollbar);
  await app.click("Feed", "nav");
  return app;
}

/** Makes `count` calls, ten at a time. */
export async function burst(count: number, call: () => Promise<unknown>): Promise<void> {
  let left = count;
  await times(10, async () => {
    while (left-- > 0) await call();
  });
}

/** Picks from a filter's menu by typing, where `option` is the only match. */
export async function pick(app: AppWindow, noun: string, option: string): Promise<void> {
  await app.click(`All ${noun}s`, "main");
  await app.fill(`Find a ${noun}`, option);
  await app.seesOnly("[role=option]", [option]);
  await app.press("Enter");
  await app.seesOnly("[role=option]", []);
}

export function scrollTo(app: AppWindow, top: number): Promise<void> {
  return app.browser.execute(
    (table, top) => document.querySelector(table)?.parentElement?.scrollTo(0, top),
    labelled("Calls"),
    top,
  );
}
