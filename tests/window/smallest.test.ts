import { expect, test } from "vitest";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { officialServer, tollbarWith } from "./real-servers";

const BOXES = ":is(main, [role=dialog]) :is(header, footer, section, form, tr, label, [role=tablist])";

const keyed = (name: string) => [name, { command: "uvx", args: [name], env: { API_KEY: "<YOUR_KEY>" } }];

test("every screen fits the smallest window", { timeout: 180_000 }, async () => {
  const tollbar = await tollbarWith("everything", "--isolation", "exclusive", "--", ...officialServer("everything"));
  await tollbar.run("price", "set", "everything", "--all", "0.002");
  const app = await openWindow(tollbar);
  await app.shrinkToSmallest();

  async function fits(name: string, selector: string, text: string) {
    await app.sees(selector, text);
    await app.photograph(`smallest-${name}`);
    expect(await app.cutOff(BOXES), name).toEqual([]);
  }

  await fits("tools", labelled("Tools"), "echo");
  await app.click("Resources");
  await app.click("Test as a buyer");
  await fits("resources", labelled("How the test went"), "Paid");
  await app.click("Settings", "main");
  await app.click("Yes, or I am not sure");
  await fits("server-settings", labelled("Publish"), "In files");
  await app.click("Feed");
  await app.click("everything", labelled("Calls"));
  await fits("feed", labelled("Call"), "How this sale went");
  await app.click("Earnings");
  await fits("earnings", labelled("By item"), "$0.002");
  await app.click("Payments");
  await app.click("Set up", labelled("Agent wallets"));
  await fits("payments", "main", "Receiving address");
  await app.click("Publish", "nav");
  await fits("publish", labelled("Go-live checklist"), "not published");
  await app.click("SSH");
  await fits("tunnel", labelled("Tunnel setup"), "Remote port");
  await app.click("Settings", "nav");
  await fits("settings", "main", "Data folder");
  await app.click("Add a server");
  await fits("add", "main", "Paste a command");
  await app.fill("Command line", JSON.stringify({ mcpServers: Object.fromEntries(["a", "b", "c"].map(keyed)) }));
  await app.click("Review 3 servers");
  await fits("import", "[role=dialog]", "API_KEY");
  await app.press("Escape");
  await app.command("Keyboard shortcuts");
  await fits("shortcuts", "[role=dialog]", "Close or cancel");
});
