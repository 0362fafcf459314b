import { onTestFinished } from "vitest";
import { Fixture } from "./fixture";
import { type Headers, send } from "./http";
import { testsPath } from "./paths";
import { Program } from "./program";
import type { Revision } from "./revisions";

export interface Manner {
  /** A server of `any` revision keeps to the first that it hears. */
  revision?: Revision | "any";
  transport?: "stdio" | "http" | "sse";
  quirks?: (
    | "ignores-discover"
    | "exits-on-discover"
    | "slow"
    | "stubborn"
    | "plain-json"
    | "no-stream"
    | "400-for-lost-session"
    | "400-for-calls"
  )[];
}

/** Steers and observes `fixtures/protocol`, in every process that shares its folder. */
export class ProtocolFixture extends Fixture {
  override readonly command: string[];
  private port = "0";
  private listening?: Program;

  constructor(folder: string, { revision = "2025-11-25", transport = "stdio", quirks = [] }: Manner = {}) {
    super(folder);
    const options = [`--revision=${revision}`, `--transport=${transport}`, ...quirks.map((name) => `--quirk=${name}`)];
    this.command = [process.execPath, testsPath("fixtures/protocol/main.js"), folder, ...options];
  }

  /** Runs it as a remote server until the test ends: on any free port at first, and the same one after that. */
  async listen(): Promise<void> {
    const program = new Program(process.execPath, [...this.command.slice(1), `--port=${this.port}`]);
    onTestFinished(async () => void (await program.end("SIGKILL")));
    this.listening = program;
    this.port = (await program.printed(/listening on (\d+)\n/))[1] ?? "";
  }

  async kill(): Promise<void> {
    await this.listening?.end("SIGKILL");
  }

  async forgetSessions(): Promise<void> {
    await send(this.url("/forget"));
  }

  url(path = "/mcp"): string {
    return `http://127.0.0.1:${this.port}${path}`;
  }

  httpRequests(): { method: string; headers: Headers; body: string }[] {
    return this.journal("requests").map((line) => JSON.parse(line));
  }
}
