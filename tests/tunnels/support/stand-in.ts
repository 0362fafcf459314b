import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Caller } from "../../support/caller";
import { testsPath } from "../../support/paths";
import type { Tollbar } from "../../support/tollbar";

export type ClientName = "cloudflared" | "ngrok" | "tailscale";

export interface ClientStart {
  pid: number;
  args: string[];
  env: Record<string, string>;
  /** The loopback origin that plays the provider's edge. */
  edge: string;
}

/** What the stand-ins announce. The names are never looked up, so do not run `doctor` while one is connected. */
export const NGROK_ADDRESS = "https://assigned.ngrok-free.dev";
export const TAILSCALE_ADDRESS = "https://laptop.tail1234.ts.net";
export const quickAddress = (start: number) => `https://quick-${start}.trycloudflare.com`;

type Computer = Pick<Tollbar, "folder" | "home">;

/** Puts a folder first on the login shell's PATH, where Tollbar looks first, so that no real client comes before it. */
function clientsFolder(tollbar: Computer): string {
  const folder = tollbar.folder("clients");
  writeFileSync(join(tollbar.home, ".profile"), `export PATH='${folder}':"$PATH"\n`);
  return folder;
}

/** Installs, steers and observes one `client.js`. Make it before Tollbar starts. */
export class StandIn {
  private readonly folder: string;

  constructor(tollbar: Computer, name: ClientName) {
    this.folder = tollbar.folder(`${name}-state`);
    const command = [process.execPath, testsPath("tunnels/support/client.js"), name, this.folder];
    const script = `#!/bin/sh\nexec ${command.map((word) => `'${word}'`).join(" ")} "$@"\n`;
    writeFileSync(join(clientsFolder(tollbar), name), script, { mode: 0o755 });
  }

  starts(): ClientStart[] {
    const path = join(this.folder, "starts");
    const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }

  get latest(): ClientStart {
    const start = this.starts().at(-1);
    if (!start) throw new Error("The client has not been started.");
    return start;
  }

  /** Someone on the internet at the IP address `from`, who calls a public URL. */
  caller(url: string, from = "192.0.2.1"): Caller {
    const { host, pathname } = new URL(url);
    return new Caller(this.latest.edge + pathname, { host, "stand-in-caller": from });
  }

  /** Sets a named Cloudflare tunnel's route, as its owner does in the dashboard. */
  routeTo(port: number): void {
    writeFileSync(join(this.folder, "route"), `${port}`);
  }

  /** Gives later quick tunnels this name, and their edge this port. */
  announce(hostname: string, edgePort: number): void {
    writeFileSync(join(this.folder, "hostname"), hostname);
    writeFileSync(join(this.folder, "edge-port"), `${edgePort}`);
  }

  /** Makes every start print these words and fail, until `mend`. */
  refuse(words: string): void {
    writeFileSync(join(this.folder, "refusal"), words);
  }

  /** The client keeps running with no connection, until `mend`. */
  goOffline(): void {
    writeFileSync(join(this.folder, "offline"), "");
  }

  mend(): void {
    for (const cue of ["refusal", "offline"]) rmSync(join(this.folder, cue), { force: true });
  }

  crash(): void {
    process.kill(this.latest.pid, "SIGKILL");
  }
}
