// The steps that tests of prices share.

import { type AppWindow, labelled } from "./app-window";

export const SUMMARY = `${labelled("Tool")} header`;
export const SAVE_BAR = `${labelled("Tool")} footer`;
export const QUOTE = labelled("Quote");
export const REPLAY = '[aria-label$="at this price"]';
export const LAST_CHANGE = labelled("Last change");

export async function startSample(app: AppWindow, sample: string): Promise<void> {
  await app.click(sample, labelled("Try a sample server"));
  await app.click(`Start the ${sample} sample`);
  await app.sees("main h1", new RegExp(`^${sample}$`));
}

/** Saves the open plan, and waits until it is in force. */
export async function savePlan(app: AppWindow): Promise<void> {
  await app.click("Save", SAVE_BAR);
  await app.sees(SAVE_BAR, "Test as a buyer");
}

export async function tick(app: AppWindow, label: string): Promise<void> {
  await app.browser.$(labelled(label)).click();
}
