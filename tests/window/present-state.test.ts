import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Status } from "../../ui/src/api/generated";
import { config, newOwner } from "../import/owner";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { openSshShop } from "../tunnels/support/ssh-shop";
import { listen } from "../wallets/support/listen";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { lineOf } from "./real-servers";

const SERVERS = `${labelled("Servers")} li`;
const ALERT = "[role=alert]";
const DIALOG = "[role=dialog]";

test("a server that fails after its form was left has an entry and its error", async () => {
  const { tollbar, fixture } = newOwner();
  const cue = join(tollbar.scratch, "go");
  const script = join(tollbar.scratch, "slow.sh");
  writeFileSync(script, `until [ -e "${cue}" ]; do sleep 0.05; done\nexec "$@"\n`);
  fixture.break();
  const app = await openWindow(tollbar);
  const line = lineOf(["sh", script, ...fixture.command]);
  await app.fill("Command line", line);
  await app.fill("Name", "slow");
  await app.click("Add server");
  await app.click("Feed");
  await app.seesOnly(SERVERS, ["slow Starting"]);

  writeFileSync(cue, "");
  await app.seesOnly(SERVERS, ["slow Failed"]);
  await app.seesOnly(ALERT, [/slow was not added.*cannot open the database/]);
  await app.photograph("not-added");

  await app.click("Edit", ALERT);
  expect([await app.valueOf("Command line"), await app.valueOf("Name")]).toEqual([line, "slow"]);

  fixture.mend();
  await app.click("Try again", ALERT);
  await app.seesOnly(SERVERS, ["slow Running"]);
  await app.seesOnly(ALERT, []);
});

test("the error of a command that is being added goes once the command is changed", async () => {
  const app = await openWindow(Tollbar.forTest());
  await app.fill("Command line", "no-such-program");
  await app.click("Add server");
  await app.seesOnly(ALERT, ["no-such-program"]);
  await app.seesOnly(SERVERS, []);

  await app.fill("Command line", "node server.js");
  await app.seesOnly("dl code", ["node", "server.js"]);
  await app.seesOnly(ALERT, []);
});

test("a failed start is shown until the command is mended, whichever screen was open", async () => {
  const { tollbar, fixture, paste } = newOwner();
  await paste(config({ notes: { command: "no-such-program" } }));
  const app = await openWindow(tollbar);
  await app.click("Run notes");
  await app.seesOnly(ALERT, ["no-such-program"]);

  await app.click("Settings", "main");
  await app.fill("Command line", lineOf(fixture.command));
  await app.seesOnly("dl code", fixture.command);
  await app.click("Save", labelled("Command"));
  await app.sees(labelled("Command"), "Saved");
  await app.seesOnly(ALERT, []);

  fixture.break();
  await app.click("Run notes");
  await app.click("Feed");
  await app.seesOnly(SERVERS, [/notes.*Failed/]);
  await app.click("notes");
  await app.seesOnly(ALERT, ["cannot open the database"]);
});

test("pricing all of a server that never started says that there is nothing to price", async () => {
  const { tollbar, entry, paste } = newOwner();
  await paste(config({ notes: entry() }));
  const app = await openWindow(tollbar);
  await app.command("Price all of notes");

  await app.sees(DIALOG, /notes has listed nothing to price.*Start it first/);
  await app.click("Close", DIALOG);
  await app.seesOnly(DIALOG, []);
});

test("the sidebar does not say that the gateway runs once it has moved", async () => {
  const { tollbar } = await openShop();
  const app = await openWindow(tollbar);
  await tollbar.run("backup", "--move", join(tollbar.scratch, "move.tar"));
  await app.sees(labelled("Gateway"), "Gateway stopped Moved elsewhere");

  await tollbar.run("resume", "--force");
  await app.sees(labelled("Gateway"), "Gateway running");
});

test("the sidebar says that a restored Tollbar is not selling", async () => {
  const { tollbar } = await openShop();
  const file = join(tollbar.scratch, "backup.tar");
  await tollbar.run("backup", file);
  await tollbar.owner.end("SIGTERM");
  await tollbar.run("restore", file);
  const app = await openWindow(tollbar);

  await app.sees(labelled("Gateway"), "not selling");
});

test("the window shows the ledger of the mode that a server is switched to", async () => {
  const { tollbar } = await openShop();
  const app = await openWindow(tollbar);
  await app.click("Settings", "main");

  await app.click("Live", labelled("Server mode"));
  await app.click("Switch to live");
  await app.sees(labelled("Earned today"), "Real money");
  await app.click("Test", labelled("Server mode"));
  await app.click("Switch to test");
  await app.sees(labelled("Earned today"), "Play money");
});

test("an address that does not answer is refused in the window, and the old one stays", async () => {
  const { tollbar, host } = await openSshShop();
  const app = await openWindow(tollbar);
  await app.click("Publish", "nav");
  await app.click("Own address");
  await app.fill("Address", await listen(async () => undefined));
  await app.click("Use this address");
  await app.click("Replace it");

  await app.sees(`${labelled("Tunnel setup")} ${ALERT}`, "The public address stays as it was");
  await app.sees(labelled("Public address"), `Connected ${host.address}`);
  expect((await tollbar.json<Status>("status")).public?.address).toBe(host.address);
});

test("nine servers and every link fit the smallest window's sidebar", async () => {
  const tollbar = Tollbar.forTest();
  const names = ["docs", "weather", "search", "memory", "github", "postgres", "notes", "maps", "translate"];
  const servers = config(Object.fromEntries(names.map((name) => [name, { command: `${name}-mcp` }])));
  await tollbar.start(["server", "import", "-"], { stdin: servers }).output();
  const app = await openWindow(tollbar);
  await app.shrinkToSmallest();
  await expect.poll(() => app.texts(SERVERS)).toHaveLength(9);
  await app.photograph("smallest-nine-servers");

  const covered = await app.browser.execute(() =>
    [...document.querySelectorAll<HTMLElement>("nav button")]
      .filter((button) => {
        const { left, width, bottom } = button.getBoundingClientRect();
        return !button.contains(document.elementFromPoint(left + width / 2, bottom - 2));
      })
      .map((button) => button.textContent),
  );
  expect(covered).toEqual([]);
  expect(await app.cutOff("nav section")).toEqual([]);
});
