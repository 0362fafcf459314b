import type { AppWindow } from "./app-window";
import { lineOf } from "./real-servers";

/** Fills in a per-buyer server named `mine`, with the variable `REGION=eu`, and does not add it. */
export async function fillInEverything(app: AppWindow, command: string[], folder: string): Promise<void> {
  await app.fill("Command line", lineOf(command));
  await app.fill("Name", "mine");
  await app.click("Environment variable");
  await app.type("REGION");
  await app.fill("Value of REGION", "eu");
  await app.click("Working folder");
  await app.type(folder);
  await app.click("Isolation");
  await app.choose("Isolation", "Per buyer");
}
