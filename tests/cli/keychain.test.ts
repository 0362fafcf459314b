import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Fixture } from "../support/fixture";
import { Program } from "../support/program";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

const SECRET = "correct-horse-battery";

/** GNOME Keyring on a session bus of the test's own. */
async function startKeychain(tollbar: Tollbar): Promise<string> {
  const runtime = tollbar.folder("run");
  const address = `unix:path=${join(runtime, "bus")}`;
  const env = { ...tollbar.env, XDG_RUNTIME_DIR: runtime, DBUS_SESSION_BUS_ADDRESS: address };
  const bus = new Program("dbus-daemon", ["--session", `--address=${address}`, "--print-address"], { env });
  onTestFinished(async () => void (await bus.end("SIGKILL")));
  await bus.printed(/unix:/);
  const options = { env, stdin: "password" };
  const keyring = new Program("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"], options);
  onTestFinished(async () => void (await keyring.end("SIGKILL")));
  const listNames = ["--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames"];
  await until("the keyring is on the bus", async () =>
    (await new Program("dbus-send", listNames, { env }).output()).includes("org.freedesktop.secrets"),
  );
  return address;
}

async function addServerWithSecret(tollbar: Tollbar, busAddress: string) {
  Object.assign(tollbar.env, { TOLLBAR_KEYCHAIN: undefined, DBUS_SESSION_BUS_ADDRESS: busAddress });
  const fixture = new Fixture(tollbar.folder("fixture"));
  await tollbar.run("server", "add", "shop", "--env", `TOKEN=${SECRET}`, "--", ...fixture.command);
  await tollbar.serve();
  expect(fixture.starts().map(({ env }) => env.TOKEN)).toEqual([SECRET, SECRET]);
  return readFileSync(join(tollbar.dataDir, "secrets.json"), "utf8");
}

test("a secret goes into the keychain, and without that keychain the folder does not open", async () => {
  const tollbar = Tollbar.forTest();
  expect(await addServerWithSecret(tollbar, await startKeychain(tollbar))).not.toContain(SECRET);

  await tollbar.owner.end("SIGTERM");
  const env = { DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(tollbar.scratch, "no-bus")}` };
  const { code, stderr } = await tollbar.start(["server", "list"], { env }).ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining("keychain, which cannot be read")]);
  expect(await tollbar.run("server", "list")).toContain("shop");
});

test("where there is no keychain, a secret goes into the file", async () => {
  const tollbar = Tollbar.forTest();
  expect(await addServerWithSecret(tollbar, `unix:path=${join(tollbar.scratch, "no-bus")}`)).toContain(SECRET);
});
