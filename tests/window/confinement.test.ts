import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import {
  installProject,
  openReachingShop,
  PLANTED,
  PUBLISH,
  plant,
  plantPort,
  reach,
  WITHOUT_NAMESPACES,
} from "../support/reaching-shop";
import { Tollbar } from "../support/tollbar";
import { type AppWindow, labelled } from "./app-window";
import { expectAccessible } from "./axe";
import { openWindow } from "./desktop";
import { lineOf, startRemote, tollbarWith } from "./real-servers";

const DIALOG = "[role=dialog]";
const REACH = labelled("This server can reach…");
const TO_READ = labelled("Folders to read");
const SETTING = labelled("Confinement");
const MARK = '[title="See what it can reach"]';
const REFUSED = labelled("Refused destinations");
const BOXES = ":is(main, [role=dialog]) :is(header, section, form, fieldset, li, [role=note], [role=alert])";
// axe-core is slow.
const PATIENT = { timeout: 180_000 };

/** A server that reads and connects wherever it is told, and a secret that lies beside its project. */
async function openReader(tollbar = Tollbar.forTest()) {
  const { project, buyer } = await openReachingShop({ tollbar });
  const secret = plant(tollbar, "notes/secret.txt");
  const readSecret = () => reach(buyer, "read", { path: secret });
  /** From now on, it does not start without reading the secret. */
  const needSecret = () => installProject(tollbar, "project", { read: { path: secret } });
  return { tollbar, project, notes: dirname(secret), buyer, readSecret, needSecret };
}

async function openSmallest(tollbar: Tollbar): Promise<AppWindow> {
  const app = await openWindow(tollbar);
  await app.shrinkToSmallest();
  return app;
}

async function openPublishing(tollbar: Tollbar, server: string): Promise<AppWindow> {
  const app = await openSmallest(tollbar);
  await app.click("Publish", "nav");
  await app.click(`Publish ${server}`);
  await app.click("No, every call stands alone");
  return app;
}

async function expectUsable(app: AppWindow, name: string): Promise<void> {
  await app.photograph(`confinement-${name}`);
  expect(await app.cutOff(BOXES), name).toEqual([]);
  await expectAccessible(app, name);
}

test("pressing Publish confines a server to the grants that were shown", PATIENT, async () => {
  const { tollbar, readSecret } = await openReader();
  expect(await readSecret()).toBe(PLANTED);
  const app = await openPublishing(tollbar, "shop");
  await app.sees(REACH, /Folders to read.*Folders to change.*Public websites.*Named hosts None.*nothing else/);
  const read = await app.texts(`${TO_READ} code`);
  await expectUsable(app, "publish");

  await app.click("Publish", DIALOG);
  await app.seesOnly(DIALOG, []);
  expect(await tollbar.server("shop")).toMatchObject({ published: true, confinement: "full", grants: { read } });
  expect(await readSecret()).toBeUndefined();
  await app.click("shop", "nav");
  await app.sees(MARK, /^Confined$/);
  await app.click("Run shop");
  await app.sees(MARK, "Confined when it starts");
});

test("publishing shows a hidden .env, a database that cannot be changed, and a missing grant", PATIENT, async () => {
  const { tollbar, notes } = await openReader();
  plant(tollbar, "project/.env");
  plant(tollbar, "project/cache.db");
  await tollbar.run("server", "set", "shop", "--allow-read", notes);
  rmSync(notes, { recursive: true });
  const app = await openPublishing(tollbar, "shop");

  await app.sees(TO_READ, /notes\s*Missing/);
  await app.sees(
    labelled("Cautions"),
    /notes is granted, but is missing.*\.env is hidden.*cache\.db cannot be changed/,
  );
  await expectUsable(app, "cautions");
});

test("grants are edited by keyboard, and a bad one is refused with the reason", PATIENT, async () => {
  const { tollbar, notes, readSecret } = await openReader();
  const drafts = tollbar.folder("home/drafts");
  const app = await openPublishing(tollbar, "shop");

  await app.click("Add a folder to read");
  await app.type("notes");
  await app.press("Enter");
  await app.sees(`${TO_READ} [role=alert]`, /relative|absolute|full path/);
  expect(await app.valueOf("Folder to read")).toBe("notes");
  await expectUsable(app, "bad-grant");
  await app.fill("Folder to read", "~/notes");
  await app.press("Enter");
  await app.sees(TO_READ, notes);
  await app.focusIsOn(labelled("Add a folder to read"));

  await app.press("Enter");
  await app.focusIsOn(labelled("Folder to read"));
  await app.press("Escape");
  await app.focusIsOn(labelled("Add a folder to read"));
  await app.press("Tab");
  await app.press("Enter");
  await app.type("~/drafts");
  await app.press("Enter");
  await app.click(`Remove ${drafts}`);
  await app.focusIsOn(labelled("Add a folder to change"));
  await app.press("Tab");
  await app.press("Enter");
  await app.sees(REACH, "The internet Off");
  // Typed, and not added.
  await app.press("Tab");
  await app.press("Enter");
  await app.type("localhost:5432");
  await app.click("Publish", DIALOG);

  await app.seesOnly(DIALOG, []);
  expect((await tollbar.server("shop"))?.grants).toEqual({
    read: expect.arrayContaining([notes]),
    write: expect.not.arrayContaining([drafts]),
    hosts: ["localhost:5432"],
    network: "none",
  });
  expect(await readSecret()).toBe(PLANTED);
});

test("a server that cannot start confined names what it was denied, and one click allows it", PATIENT, async () => {
  const { tollbar, notes, needSecret } = await openReader();
  needSecret();
  const app = await openPublishing(tollbar, "shop");
  await app.click("The internet");
  await app.click("Publish", DIALOG);
  await app.sees(labelled("What it needs"), `Let it read ${notes}`);
  expect(await tollbar.server("shop")).toMatchObject({ published: false, confined: false });
  await expectUsable(app, "denied");

  await app.click("Leave it unconfined");
  await app.sees(DIALOG, "This server is unconfined");
  await app.seesOnly(`${DIALOG} button:disabled`, ["Publish"]);
  await app.click("Confine it");
  await app.sees(REACH, "The internet Off");
  await app.click("Publish", DIALOG);
  await app.click("Allow and try again");
  await app.seesOnly(DIALOG, []);
  expect(await tollbar.server("shop")).toMatchObject({
    published: true,
    confinement: "full",
    grants: { network: "none" },
  });
});

test("a server that cannot be confined is published only with consent to what stays open", PATIENT, async () => {
  const tollbar = await tollbarWith("weather", "--url", (await startRemote()).url);
  const app = await openPublishing(tollbar, "weather");
  await app.sees(labelled("What stays open"), /files/);
  await app.seesOnly(REACH, []);
  await app.seesOnly(`${DIALOG} button:disabled`, ["Publish"]);
  await expectUsable(app, "consent");

  await app.click("I accept");
  await app.click("Publish", DIALOG);
  await app.seesOnly(DIALOG, []);
  expect(await tollbar.server("weather")).toMatchObject({ published: true, accepted_confinement: "none" });
  await app.click("weather", "nav");
  await app.click("Not confined");
  await app.sees(SETTING, "This server is unconfined");
});

test("without namespaces, publishing takes consent, and the server's files are still confined", PATIENT, async () => {
  const limited = Tollbar.forTest();
  limited.launcher = WITHOUT_NAMESPACES;
  const { tollbar, readSecret } = await openReader(limited);
  const app = await openPublishing(tollbar, "shop");
  await app.sees(labelled("What stays open"), "local network");
  expect((await app.texts(REACH)).join()).not.toContain("nothing else");
  await app.seesOnly(`${DIALOG} button:disabled`, ["Publish"]);
  await app.click("I accept");
  await expectUsable(app, "files");

  await app.click("Publish", DIALOG);
  await app.click("shop", "nav");
  await app.sees(MARK, /^Partly confined$/);
  expect(await readSecret()).toBeUndefined();
});

test("settings confine a server before publishing, and undoing that takes consent", PATIENT, async () => {
  const { tollbar, notes, readSecret } = await openReader();
  const app = await openSmallest(tollbar);
  await app.click("Not confined");
  await app.focusIsOn(SETTING);
  await app.press("Tab");
  await app.press("Enter");
  await app.seesOnly(REACH, ["Folders to read"]);
  await app.click("Save and restart", SETTING);
  await app.sees(MARK, /^Confined$/);
  expect(await tollbar.server("shop")).toMatchObject({ published: false, confinement: "full" });
  expect(await readSecret()).toBeUndefined();

  await app.click("Add a folder to read");
  await app.fill("Folder to read", notes);
  await app.press("Enter");
  await app.sees(TO_READ, notes);
  await tollbar.run("server", "set", "shop", "--allow-host", "localhost:5432");
  await app.sees(REACH, "localhost:5432");
  await expectUsable(app, "settings");
  await app.click("Save and restart", SETTING);
  await app.sees(SETTING, "Saved");
  expect(await readSecret()).toBe(PLANTED);
  await app.click(`Remove ${notes}`);
  await app.click("No, every call stands alone");
  await app.click("Publish", labelled("Publish"));
  await app.sees(labelled("Publish"), "You said");
  expect(await readSecret()).toBeUndefined();
  expect((await tollbar.server("shop"))?.grants?.hosts).toEqual(["localhost:5432"]);

  await app.click("Confine this server");
  await app.sees(SETTING, "This server would be unconfined");
  await app.seesOnly(`${SETTING} button:disabled`, ["Save and restart"]);
  await app.click("I accept");
  await expectUsable(app, "ending");
  await app.click("Save and restart", SETTING);
  await app.sees(MARK, "Not confined");
  expect(await readSecret()).toBe(PLANTED);
});

test("a stopped server that is denied a file starts once the file is allowed", async () => {
  const { tollbar, needSecret } = await openReader();
  await tollbar.run(...PUBLISH);
  await tollbar.run("server", "stop", "shop");
  needSecret();
  const app = await openWindow(tollbar);
  await app.click("Run shop");
  await app.seesOnly(labelled("What it needs"), ["Let it read"]);
  await app.click("Allow and try again");
  await app.sees("main header", "Running");
  await app.seesOnly("main [role=alert]", []);
});

test("a new command that is denied a file is saved once the file is allowed", async () => {
  const { tollbar, project, needSecret, readSecret } = await openReader();
  await tollbar.run(...PUBLISH);
  needSecret();
  const app = await openWindow(tollbar);
  await app.click("Settings", "main");
  await app.fill("Command line", lineOf([...project.command, "again"]));
  await app.click("Save and restart", labelled("Command"));
  await app.click("Allow and try again", labelled("Command"));
  await app.sees(labelled("Command"), "Saved");
  expect((await tollbar.server("shop"))?.command_line).toContain("again");
  expect(await readSecret()).toBe(PLANTED);
});

test("a refused destination is in the notices and the log, where it can be allowed", PATIENT, async () => {
  const { tollbar, buyer } = await openReader();
  const [wanted, unwanted] = [await plantPort(), await plantPort()];
  const connect = (port: number) => reach(buyer, "connect", { port });
  await tollbar.run(...PUBLISH);
  const app = await openSmallest(tollbar);
  await app.click("Logs");

  for (const port of [wanted, unwanted]) expect(await connect(port)).toBeUndefined();
  await app.seesOnly(`${REFUSED} li`, [`:${unwanted}`, `:${wanted}`]);
  await app.sees("main [role=note]", "A buyer may have caused this");
  await app.seesOnly("[role=log] button", ["Allow", "Allow"]);
  await expectUsable(app, "refused");

  const [, destination] = await app.texts(`${REFUSED} code`);
  await app.click(`Allow ${destination}`, "[role=log]");
  await app.sees(DIALOG, "A buyer may have caused this");
  await app.click("Allow", DIALOG);
  await app.seesOnly(DIALOG, []);
  expect(await connect(wanted)).toBe(PLANTED);

  expect(await connect(unwanted)).toBeUndefined();
  await app.seesOnly(`${REFUSED} li`, [`:${unwanted}`]);
  await app.click("Dismiss");
  await app.seesOnly(REFUSED, []);
});

/** Publishes the server, and leaves its settings as they were before servers were confined. */
async function publishInFormat2(tollbar: Tollbar): Promise<void> {
  await tollbar.run(...PUBLISH);
  await tollbar.owner.end("SIGTERM");
  const path = join(tollbar.dataDir, "settings.json");
  const settings = JSON.parse(readFileSync(path, "utf8"));
  for (const server of settings.servers) delete server.confinement;
  writeFileSync(path, JSON.stringify({ ...settings, format: 2 }));
}

test("the upgrade's alert shows the grants until it is dismissed", PATIENT, async () => {
  const { tollbar, project } = await openReader();
  await publishInFormat2(tollbar);
  await tollbar.serve();

  const app = await openSmallest(tollbar);
  await app.sees("main [role=note]", `${project.folder}, to read`);
  await expectUsable(app, "upgraded");
  await app.click("Review");
  await app.focusIsOn(SETTING);
  await app.click("Dismiss");
  await app.seesOnly("main [role=note]", ["Nobody outside this computer"]);
});

test("a server that cannot start after the upgrade is mended from its alert", PATIENT, async () => {
  const { tollbar, needSecret, readSecret } = await openReader();
  await publishInFormat2(tollbar);
  needSecret();
  await tollbar.serve();

  const app = await openSmallest(tollbar);
  await app.sees(labelled("What it needs"), "Let it read");
  await expectUsable(app, "blocked");
  await app.click("Feed");
  await app.click("Open shop");
  await app.click("Allow and try again");
  await app.sees(MARK, /^Confined$/);
  await app.seesOnly("main [role=alert]", []);
  expect(await readSecret()).toBe(PLANTED);
});
