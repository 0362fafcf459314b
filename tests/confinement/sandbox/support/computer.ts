import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import {
  chmodSync,
  copyFileSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { LogLine } from "../../../../ui/src/api/generated";
import { Caller } from "../../../support/caller";
import { PRICE } from "../../../support/shop";
import { Tollbar } from "../../../support/tollbar";
import { until } from "../../../support/until";

const IS_ROOT = process.getuid?.() === 0;
/** Whom Tollbar runs as, when the tests run as root. It need not have an account. */
const ORDINARY_ID = 54321;
const DROP_ROOT = IS_ROOT ? `setpriv --reuid ${ORDINARY_ID} --regid ${ORDINARY_ID} --clear-groups` : "";
const REFUSE_NAMESPACES = "bwrap --dev-bind / / --unshare-user --disable-userns --die-with-parent";

/** Who runs Tollbar, and on what kind of system. */
export type Setting = "as root" | "as an ordinary user" | "with namespaces refused";
export const FALLBACK = "with namespaces refused";
export const FULL: Setting[] = IS_ROOT ? ["as root", "as an ordinary user"] : ["as an ordinary user"];
export const BOTH_LEVELS: Setting[] = ["as an ordinary user", FALLBACK];
export const EVERY_SETTING: Setting[] = [...FULL, FALLBACK];

export const FAILED = { error: expect.any(String) };
export const DONE = { value: "done" };

/** Makes paid calls to one copy of `probe.js`. */
export class Probe {
  constructor(private readonly caller: Caller) {}

  /** What came of an attempt. The call itself must succeed, and be charged. */
  async attempt(tool: string, ...args: unknown[]): Promise<{ value?: unknown; error?: string }> {
    const reply = await this.caller.call(tool, { args, nonce: randomUUID() });
    expect(reply.receipt?.charged_micros, reply.text).toBe(PRICE);
    return JSON.parse(reply.said ?? "");
  }

  /** An attempt that must succeed. */
  async must<T = string>(tool: string, ...args: unknown[]): Promise<T> {
    const { value, error } = await this.attempt(tool, ...args);
    expect(error, `${tool} ${JSON.stringify(args)}`).toBeUndefined();
    return value as T;
  }

  self() {
    return this.must<{ pid: number; uid: number; env: Record<string, string> }>("self");
  }
}

/** An owner's computer: a Tollbar, and a project in the owner's home that holds the probe. */
export class Computer {
  readonly tollbar = Tollbar.forTest();
  readonly project = join(this.tollbar.home, "project");
  /** How a buyer reaches the gateway. */
  callerAt = (url: string, key: string): Caller => new Caller(url).withKey(key);
  private readonly binary = this.tollbar.binary;
  private node = process.execPath;
  private key?: Promise<string>;

  constructor(readonly setting: Setting = "as an ordinary user") {
    this.plant({ "project/probe.mjs": readFileSync(join(import.meta.dirname, "probe.js"), "utf8") });
    if (setting !== "as root") this.wrapCommands(`${DROP_ROOT} ${setting === FALLBACK ? REFUSE_NAMESPACES : ""}`);
  }

  static async start(setting?: Setting): Promise<Computer> {
    const computer = new Computer(setting);
    await computer.tollbar.serve();
    return computer;
  }

  /** A path in the owner's home. */
  at(path: string): string {
    return join(this.tollbar.home, path);
  }

  /** Writes the owner's files, by their paths in the home. */
  plant(files: Record<string, string>): void {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(this.at(path)), { recursive: true });
      writeFileSync(this.at(path), content);
    }
    if (!IS_ROOT || this.setting === "as root") return;
    const owner = `${ORDINARY_ID}:${ORDINARY_ID}`;
    execFileSync("chown", [owner, this.tollbar.scratch]);
    execFileSync("chown", ["-R", owner, this.tollbar.home]);
  }

  /** Adds the probe as a server that is not confined. With `--url`, it listens on its port. */
  async add(name: string, ...flags: string[]): Promise<Probe> {
    const command = [this.node, "probe.mjs", ...(flags.includes("--url") ? ["{port}"] : [])];
    await this.tollbar.run("server", "add", name, "--cwd", this.project, ...flags, "--", ...command);
    await this.tollbar.run("price", "set", name, "--all", "0.01");
    this.key ??= this.newKey();
    return this.probe(name, await this.key);
  }

  /** Adds the probe and publishes it, which confines it. */
  async publish(name: string, ...flags: string[]): Promise<Probe> {
    const probe = await this.add(name, ...flags);
    const consent = this.setting === FALLBACK ? ["--unconfined"] : [];
    await this.tollbar.run("publish", "server", name, "--remembers", "no", ...consent);
    expect((await this.tollbar.server(name))?.confinement).toBe(this.setting === FALLBACK ? "files" : "full");
    return probe;
  }

  async anotherBuyerOf(name: string): Promise<Probe> {
    return this.probe(name, await this.newKey());
  }

  async restart(name: string): Promise<void> {
    await this.tollbar.run("server", "stop", name);
    await this.tollbar.run("server", "start", name);
  }

  async untilLogged(name: string, wanted: string): Promise<void> {
    await until(`the log of ${name} says ${wanted}`, async () => {
      const lines = await this.tollbar.json<LogLine[]>("server", "logs", name);
      return lines.some(({ source, text }) => source === "sandbox" && text.includes(wanted));
    });
  }

  /** From now on, Tollbar's commands run as they would after a change to the system. */
  refuseNamespaces(): void {
    this.wrapCommands(`${DROP_ROOT} ${REFUSE_NAMESPACES}`);
  }

  private probe(name: string, key: string): Probe {
    return new Probe(this.callerAt(`${this.tollbar.origin}/mcp/${name}`, key));
  }

  private async newKey(): Promise<string> {
    return (await this.tollbar.createKey("buyer", "--credit", "100")).key;
  }

  private wrapCommands(wrapper: string): void {
    const folder = mkdtempSync(join(tmpdir(), "tollbar-programs-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    chmodSync(folder, 0o755);
    mkdirSync(join(folder, "bin"));
    // The originals may lie in root's home, which no other user can enter.
    this.node = linkOrCopy(this.node, join(folder, "bin/node"));
    const binary = linkOrCopy(this.binary, join(folder, "tollbar"));
    this.tollbar.binary = join(folder, "wrapper");
    writeFileSync(this.tollbar.binary, `#!/bin/sh\nexec ${wrapper} '${binary}' "$@"\n`, { mode: 0o755 });
  }
}

function linkOrCopy(from: string, to: string): string {
  if (!IS_ROOT) return from;
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, to);
  }
  return to;
}
