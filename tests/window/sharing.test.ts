import { expect, test } from "vitest";
import { API_KEY } from "../support/leaky-shop";
import { testsPath } from "../support/paths";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { tollbarWith } from "./real-servers";

const INSTRUCTIONS = labelled("Instructions");

test("the owner is told of a masked secret, and chooses the instructions and whether logs are shared", async () => {
  const flags = ["--isolation", "exclusive", "--env", `API_KEY=${API_KEY}`];
  const tollbar = await tollbarWith("shop", ...flags, "--", process.execPath, testsPath("fixtures/leaky.js"));
  await tollbar.run("price", "set", "shop", "plain", "free");
  const app = await openWindow(tollbar);
  const stranger = await app.strangerTo("shop");
  const sent = async () => JSON.parse((await stranger.initialize("2025-11-25")).text).result.instructions;

  await stranger.call("plain");
  await app.sees("main [role=note]", /Tollbar masked .*API_KEY in plain/);
  await app.click("See variables");
  await app.sees(INSTRUCTIONS, "less the sentences that name something hidden");
  expect(await app.valueOf("Instructions that buyers get")).toBe(await sent());

  await app.fill("Instructions that buyers get", "Call plain.");
  await app.click("Save", INSTRUCTIONS);
  await app.sees(INSTRUCTIONS, "Yours, in place of");
  expect(await sent()).toBe("Call plain.");
  await app.click("Share log messages");
  await app.sees(labelled("Log messages"), "Callers who ask get them");
  await app.photograph("sharing");
  expect((await tollbar.server("shop"))?.shares_logs).toBe(true);

  await app.click("Use the server's own");
  await app.sees(INSTRUCTIONS, "The server's own");
  expect(await sent()).toContain("It runs in");
});
