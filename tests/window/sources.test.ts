import { expect, test } from "vitest";
import { Tollbar } from "../support/tollbar";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { HTTP_SERVER, lineOf, startRemote } from "./real-servers";

test("a pasted URL is a remote server, whose secrets are kept and never shown again", async () => {
  const { url, program } = await startRemote();
  const tollbar = Tollbar.forTest();
  const app = await openWindow(tollbar);

  await app.fill("Command line", `${url}?token=in-the-query`);
  await app.click("Header");
  await app.fill("Header name", "Authorization");
  await app.fill("Value of Authorization", "Bearer first-secret");
  await app.photograph("add-remote");
  await app.click("Add server");
  await app.sees(labelled("Tools"), "forecast");
  await program.printed(/POST \/mcp\?token=in-the-query Bearer first-secret/);

  await app.click("Settings", "main");
  expect([await app.valueOf("Command line"), await app.valueOf("Value of Authorization")]).toEqual([url, ""]);
  expect(await app.browser.getPageSource()).not.toMatch(/in-the-query|first-secret/);
  await app.seesOnly(`${labelled("Isolation")} label`, ["Shared", "Exclusive"]);
  await app.sees(labelled("Isolation"), "speaks MCP revision 2025-11-25");

  await app.fill("Value of Authorization", "Bearer second-secret");
  await app.click("Save and reconnect");
  await app.sees(labelled("Remote server"), "Saved");
  await program.printed(/POST \/mcp\?token=in-the-query Bearer second-secret/);
  await app.photograph("remote-settings");

  // Clearing what was typed over a stored value keeps that value.
  await app.fill("Value of Authorization", "x");
  await app.press("Backspace");
  await app.fill("Command line", `${url}/v2`);
  await app.click("Save and reconnect");
  await program.printed(/POST \/mcp\/v2 Bearer second-secret/);
});

test("a stored header goes to another host only if it is typed again", async () => {
  const [first, second] = await Promise.all([startRemote(), startRemote()]);
  const tollbar = Tollbar.forTest();
  await tollbar.run("server", "add", "weather", "--url", first.url, "--header", "Authorization: Bearer first-secret");
  const app = await openWindow(tollbar);
  await app.click("weather", "nav");
  await app.click("Settings", "main");
  await app.fill("Command line", second.url);
  await app.click("Save and reconnect");
  await app.sees(labelled("Remote server"), /Saved|Type its value again/);
  expect(second.program.stdout).not.toContain("first-secret");

  await app.fill("Value of Authorization", "Bearer second-secret");
  await app.click("Save and reconnect");
  await second.program.printed(/POST \/mcp Bearer second-secret/);
});

test("a command that listens on a port is added with its isolation", async () => {
  const tollbar = Tollbar.forTest();
  const app = await openWindow(tollbar);

  await app.fill("Command line", `${lineOf(HTTP_SERVER)} {port}`);
  await app.fill("Name", "weather");
  await app.click("Local port");
  await app.click("Isolation");
  await app.choose("Isolation", "Exclusive");
  await app.photograph("add-local-port");
  await app.click("Add server");
  await app.click("Free", labelled("Access to forecast"));
  await app.click("Test as a buyer");
  await app.sees(labelled("Result"), "sunny");
  expect(await tollbar.server("weather")).toMatchObject({ isolation: "exclusive" });

  await app.click("Settings", "main");
  expect(await app.valueOf("Where it listens")).toBe("http://127.0.0.1:{port}/mcp");
  await app.sees(labelled("Processes"), "1 of 4 running now");
});
