import { expect, test } from "vitest";
import { openShop } from "../support/shop";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { officialServer, tollbarWith } from "./real-servers";

const PUBLISH = labelled("Publish");
const REFUSAL = `${PUBLISH} [role=alert]`;

test("a server that keeps files is led from each refusal to a safe way to publish", async () => {
  const tollbar = await tollbarWith("memory", "--", ...officialServer("memory"));
  const app = await openWindow(tollbar);
  await app.click("Settings", "main");

  await app.click("Yes, or I am not sure");
  await app.sees(PUBLISH, "Separate processes still share files");
  await app.seesOnly(`${PUBLISH} button:disabled`, ["Publish"]);
  await app.click("Elsewhere");
  await app.click("Publish", PUBLISH);
  await app.sees(REFUSAL, "cannot keep buyers apart");

  await app.click("In files");
  await app.click("Publish", PUBLISH);
  await app.sees(REFUSAL, "while buyers share a process");
  await app.photograph("publish-refused");
  await app.click("Give each buyer a process");
  await app.sees(REFUSAL, "while its processes share their files");
  expect(await tollbar.server("memory")).toMatchObject({ published: false, isolation: "per-buyer" });

  await app.click("Edit the command");
  await app.seesOnly(`${labelled("Command")} textarea:focus`, [""]);
  await app.click("Environment variable");
  await app.fill("Variable name", "MEMORY_FILE_PATH");
  await app.fill("Value of MEMORY_FILE_PATH", "{buyer_dir}/memory.jsonl");
  await app.click("Save and restart", labelled("Command"));
  await app.seesOnly(REFUSAL, []);
  await app.click("Publish", PUBLISH);
  await app.sees(PUBLISH, "You said that it remembers things in files");
  expect(await tollbar.server("memory")).toMatchObject({ published: true, remembers: "in_files" });

  await app.click("Shared");
  await app.click("Change isolation");
  await app.sees(`${labelled("Isolation")} [role=alert]`, "only when each buyer has a process");
  await app.photograph("published");
});

test("isolation and its limits are saved, and the processes are counted as they come and go", async () => {
  const { tollbar, newBuyer } = await openShop();
  const app = await openWindow(tollbar);
  const processes = labelled("Processes");
  await app.click("Settings", "main");

  await app.click("Per buyer");
  await app.seesOnly(processes, []);
  await app.click("Change isolation");
  await app.sees(processes, "0 of 16 running now");
  for (const buyer of [await newBuyer(), await newBuyer()]) await buyer.call("echo");
  await app.sees(processes, "2 of 16 running now");

  await app.fill("Most at once", "0");
  await app.sees(processes, "Type a whole number from 1 to 256");
  await app.fill("Most at once", "3");
  await app.fill("Idle seconds", "1");
  await app.click("Save and restart", processes);
  await app.sees(processes, /0 of 3 running now.*Saved/);
  expect(await tollbar.server("shop")).toMatchObject({ isolation: "per-buyer", max_processes: 3, idle_seconds: 1 });
  await app.photograph("isolation");
});

test("the Private switch, a key issued beside it and the timeout apply to the next call", async () => {
  const { tollbar, stranger } = await openShop();
  const app = await openWindow(tollbar);
  await app.click("Settings", "main");

  await app.click("Private");
  await app.sees(labelled("Private"), "Only keys that you issued");
  expect((await stranger.call("echo")).status).toBe(401);

  await app.fill("Seconds per call", "1");
  await app.press("Enter");
  await app.sees(labelled("Timeout"), "Saved");
  await app.photograph("private-and-timeout");
  await app.click("Issue a key");
  await app.fill("Name", "teammate");
  await app.click("Free access");
  await app.click("Issue key");
  const invited = stranger.withKey(await app.takeNewKey());
  expect((await invited.call("echo", { held: true })).text).toMatch(/\b1 s/);
  await app.click("See buyers");
  await app.sees(labelled("Buyers"), "teammate Free access");
});
