import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Caller } from "../support/caller";
import { send } from "../support/http";
import { binaryPath } from "../support/paths";
import { Program } from "../support/program";
import { Tollbar } from "../support/tollbar";

const UNIT = "usr/lib/systemd/system/tollbar.service";
const ENTRY = "usr/share/applications/tollbar-desktop.desktop";

/** A path in the extracted package. */
const packed = (path: string) => resolve(binaryPath("tollbar"), "../../..", path);
const read = (path: string) => readFileSync(packed(path), "utf8");
const setting = (path: string, name: string) => read(path).match(new RegExp(`^${name}=(.*)$`, "m"))?.[1] ?? "";

test("the package depends on the libraries that the window links", () => {
  expect(read("DEBIAN/control")).toMatch(/^Depends: .*libgtk-3-0.*libwebkit2gtk-4\.1-0/m);
});

test("the package brings what confining a server needs", () => {
  expect(read("DEBIAN/control")).toMatch(/^Depends: bubblewrap, /m);
  const [, profile = ""] = read("DEBIAN/postinst").match(/^profile=\/(.*)$/m) ?? [];
  expect(read(profile)).toMatch(/^profile tollbar .*bin\/tollbar\{,-desktop\} .*\{\n\s+userns,$/m);
  expect(read(UNIT)).not.toMatch(/^(Restrict(Namespaces|SUIDSGID)|Protect(Hostname|KernelLogs|KernelTunables))=/m);
});

test("the desktop entry is valid, and names a program and icons that are in the package", async () => {
  expect(await new Program("desktop-file-validate", [packed(ENTRY)]).output()).toBe("");
  expect(readdirSync(packed("usr/bin"))).toContain(setting(ENTRY, "Exec"));
  for (const [size, ending] of Object.entries({ "32x32": "png", "256x256": "png", scalable: "svg" })) {
    expect(readdirSync(packed(`usr/share/icons/hicolor/${size}/apps`))).toEqual([
      `${setting(ENTRY, "Icon")}.${ending}`,
    ]);
  }
});

test("completions are where each shell looks for them", () => {
  expect(read("usr/share/bash-completion/completions/tollbar")).toContain("complete -F _tollbar");
  expect(read("usr/share/fish/vendor_completions.d/tollbar.fish")).toContain("complete -c tollbar");
  expect(read("usr/share/zsh/vendor-completions/_tollbar")).toMatch(/^#compdef tollbar/);
});

test("systemd finds no fault in the unit", async () => {
  const copy = join(Tollbar.forTest().scratch, "tollbar.service");
  writeFileSync(copy, read(UNIT).replace("ExecStart=tollbar", `ExecStart=${binaryPath("tollbar")}`));
  const verified = await new Program("systemd-analyze", ["verify", copy]).ended;
  expect(verified).toMatchObject({ code: 0, stderr: expect.not.stringContaining("tollbar.service") });
  expect(existsSync(packed(setting(UNIT, "Documentation").replace("file:/", "")))).toBe(true);
});

test("after a move, the unit's command sells to a key that the old computer issued", async () => {
  const laptop = Tollbar.forTest();
  const file = join(laptop.scratch, "move.tar");
  await laptop.run("server", "add", "docs", "--sample", "docs");
  await laptop.run("price", "set", "docs", "search_docs", "0.01");
  const { key, buyer } = await laptop.createKey("buyer", "--credit", "1");
  await laptop.run("backup", file, "--move");

  // As in the guide, commands find the service's data folder by its home alone.
  const server = Tollbar.forTest();
  const state = server.folder("state");
  Object.assign(server.env, { HOME: server.folder("state/tollbar"), TOLLBAR_DATA_DIR: undefined });
  await server.run("restore", file);

  const [command = "", ...args] = setting(UNIT, "ExecStart").split(" ");
  const variables = setting(UNIT, "Environment").replaceAll("%S", state).split(" ");
  const service = new Program(command, [...args, "--port", "0"], {
    cwd: setting(UNIT, "WorkingDirectory").replace("%S", state),
    env: {
      PATH: `${packed("usr/bin")}:/usr/bin:/bin`,
      ...Object.fromEntries(variables.map((pair) => pair.split("="))),
    },
  });
  onTestFinished(async () => void (await service.end("SIGKILL")));
  const [, origin] = await service.printed(/^listening on (\S+)\n/);

  expect(await send(`${origin}/health`)).toMatchObject({ status: 200, text: '{"status":"ok"}' });
  await new Caller(`${origin}/mcp/docs`).withKey(key).call("search_docs", { query: "refunds" });
  expect(await server.balance(buyer)).toBe(990_000);
  expect((await service.end("SIGTERM")).code).toBe(0);
});
