// What lies outside a server's grants. `control` is the same server unconfined, which shows that each attempt can work.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../support/until";
import { BOTH_LEVELS, Computer, DONE, EVERY_SETTING, FAILED, FALLBACK, FULL, type Setting } from "./support/computer";

const KEY = "a planted key";

async function soldBesideControl(setting: Setting) {
  const computer = await Computer.start(setting);
  computer.plant({ ".ssh/id": KEY, "project/notes.txt": "for sale" });
  const [sold, control] = await Promise.all([computer.publish("sold"), computer.add("control")]);

  async function expectOnlyControlCan(tool: string, ...args: unknown[]): Promise<void> {
    expect.soft(await sold.attempt(tool, ...args), `${tool} ${JSON.stringify(args)}`).toEqual(FAILED);
    await control.must(tool, ...args);
  }
  return { computer, sold, control, expectOnlyControlCan, key: computer.at(".ssh/id") };
}

test.for(EVERY_SETTING)("%s, a published server reads its project, and no other file", async (setting) => {
  const { computer, sold, key, expectOnlyControlCan } = await soldBesideControl(setting);
  const { dataDir, home } = computer.tollbar;
  const { env, uid } = await sold.self();
  expect(uid === 0).toBe(setting === "as root");
  expect(await sold.attempt("read", "notes.txt")).toEqual({ value: "for sale" });

  for (const path of [key, "../.ssh/id", `/proc/self/root${key}`, join(dataDir, "settings.json")]) {
    await expectOnlyControlCan("read", path);
  }
  await expectOnlyControlCan("list", join(home, ".ssh"));
  await sold.must("symlink", key, `${env.HOME}/link`);
  await expectOnlyControlCan("read", `${env.HOME}/link`);
  await expectOnlyControlCan("hardlink", key, `${env.HOME}/hardlink`);
});

test.for(EVERY_SETTING)("%s, a published server changes no file of the owner's", async (setting) => {
  const { computer, sold, control, key, expectOnlyControlCan } = await soldBesideControl(setting);

  for (const path of [key, computer.at("project/notes.txt")]) {
    await expectOnlyControlCan("overwrite", path, "changed");
    await expectOnlyControlCan("truncate", path);
    await expectOnlyControlCan("rename", path, `${path}.moved`);
    await expectOnlyControlCan("remove", `${path}.moved`);
  }
  // Such a write may succeed in the sandbox's own /tmp, so the test looks at the owner's side.
  for (const path of [computer.at(".profile"), computer.at("project/new"), join(computer.tollbar.dataDir, "new")]) {
    await sold.attempt("write", path, "planted");
    expect.soft(existsSync(path), path).toBe(false);
    await control.must("write", path, "planted");
  }
});

test.for(FULL)("%s, a published server cannot learn that a file exists, or change its mode", async (setting) => {
  const { computer, sold, key, expectOnlyControlCan } = await soldBesideControl(setting);

  await expectOnlyControlCan("stat", key);
  await expectOnlyControlCan("chmod", key);
  await expectOnlyControlCan("chmod", computer.at("project/notes.txt"));
  expect(await sold.attempt("list", computer.tollbar.home)).toEqual({ value: ["project"] });
});

test.for(EVERY_SETTING)("%s, a published server reaches no socket, Tollbar's own included", async (setting) => {
  const { computer, control, expectOnlyControlCan } = await soldBesideControl(setting);
  const { dataDir, scratch } = computer.tollbar;
  const abstract = `\0${scratch}`;
  const paths = [computer.at("agent.sock"), computer.at("project/app.sock"), abstract];
  for (const path of paths) await control.must("listen", { path });
  await computer.restart("sold");

  for (const path of paths) await expectOnlyControlCan("connect", { path });
  await expectOnlyControlCan("open", { path: readFileSync(join(dataDir, "run/address"), "utf8") });
  expect(await control.must("heard")).toEqual(["connection", "connection", "connection"]);
});

test.for(FULL)("%s, a published server reaches no port of this computer", async (setting) => {
  const { computer, sold, control, expectOnlyControlCan } = await soldBesideControl(setting);
  const port = await control.must("listen", { host: "127.0.0.1", port: 0 });
  const udp = { host: "127.0.0.1", port: await control.must("listenUdp") };

  for (const host of ["127.0.0.1", "localhost", "::ffff:127.0.0.1"]) {
    await expectOnlyControlCan("connect", { host, port, family: host.includes(":") ? 6 : 4 });
  }
  await expectOnlyControlCan("open", { host: "127.0.0.1", port: computer.tollbar.port });
  await sold.attempt("sendUdp", udp, "from the sandbox");
  await control.must("sendUdp", udp, "from the control");
  await until("the control's packet arrives", async () => (await control.must("heard")).includes("from the control"));
  expect(await control.must("heard")).toEqual(["connection", "connection", "connection", "from the control"]);
});

test.for(EVERY_SETTING)("%s, a published server cannot look into another process", async (setting) => {
  const { computer, sold, key, expectOnlyControlCan } = await soldBesideControl(setting);
  const neighbour = await computer.add("neighbour");
  const { pid } = await neighbour.self();

  for (const file of ["environ", "cmdline", `root${key}`]) await expectOnlyControlCan("read", `/proc/${pid}/${file}`);
  expect(await sold.must("read", "/proc/self/cmdline")).toContain("probe.mjs");
  // Below the full level, only a kernel from 6.12 on stops a signal.
  if (setting !== FALLBACK) await expectOnlyControlCan("signal", pid);
});

test.for(BOTH_LEVELS)("%s, a granted port is reached, and no other", async (setting) => {
  const computer = await Computer.start(setting);
  const host = "127.0.0.1";
  const control = await computer.add("control");
  const granted = await control.must<number>("listen", { host, port: 0 });
  const other = await control.must<number>("listen", { host, port: 0 });
  const sold = await computer.publish("sold", "--allow-host", `localhost:${granted}`);

  expect(await sold.attempt("connect", { host, port: granted })).toEqual({ value: "hello" });
  expect(await sold.attempt("connect", { host: "localhost", port: granted })).toEqual({ value: "hello" });
  if (setting === FALLBACK) return;

  expect(await sold.attempt("connect", { host, port: other })).toEqual(FAILED);
  await computer.untilLogged("sold", `localhost:${other}`);
  await computer.tollbar.run("server", "set", "sold", "--allow-host", `localhost:${other}`);
  expect(await sold.attempt("connect", { host, port: other })).toEqual({ value: "hello" });
});

test.for(FULL)("%s, only Tollbar reaches a published server that listens on {port}", async (setting) => {
  const computer = await Computer.start(setting);
  const onPort = ["--url", "http://127.0.0.1:{port}/mcp", "--env", "PORT={port}"];
  const [sold, control] = await Promise.all([computer.publish("sold", ...onPort), computer.add("control", ...onPort)]);
  const [inside, outside] = await Promise.all([sold.self(), control.self()]);
  const host = "127.0.0.1";

  expect(await control.attempt("open", { host, port: outside.env.PORT })).toEqual(DONE);
  expect(await sold.attempt("open", { host, port: inside.env.PORT })).toEqual(DONE);
  // The computer's table of listeners shows this without a connection to a port that another program may hold.
  const listenersOf = async (probe: typeof sold) => (await probe.must("read", "/proc/net/tcp")).split("\n");
  const port = Number(inside.env.PORT).toString(16).toUpperCase().padStart(4, "0");
  const listening = (await listenersOf(sold)).find((line) => line.includes(`0100007F:${port} 00000000:0000 0A`));
  const inode = listening?.trim().split(/\s+/)[9];
  expect(inode).toMatch(/^\d+$/);
  expect((await listenersOf(control)).filter((line) => line.includes(` ${inode} `))).toEqual([]);
});
