import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type {
  BuyerView,
  CallView,
  Earnings,
  FeedRow,
  IssuedKey,
  PaymentView,
  ServerView,
} from "../../ui/src/api/generated";
import { binaryPath } from "./paths";
import { Program, type ProgramOptions } from "./program";

/** The real `tollbar` binary, with a data folder and a home folder of its own. */
export class Tollbar {
  readonly scratch = mkdtempSync(join(tmpdir(), "tollbar-"));
  readonly dataDir = join(this.scratch, "data");
  readonly home = this.folder("home");
  /** Applies to every later command. */
  readonly env: NodeJS.ProcessEnv = {
    HOME: this.home,
    PATH: process.env.PATH,
    SHELL: "/bin/sh",
    TOLLBAR_DATA_DIR: this.dataDir,
    TOLLBAR_KEYCHAIN: "off",
  };
  /** Words that go before the binary in `serve`, and that end by executing it in their place. */
  launcher: string[] = [];
  binary = binaryPath("tollbar");
  port = 0;
  private serving?: Program;
  private readonly programs: Program[] = [];

  /** One that is removed, with its processes, when the current test ends. */
  static forTest(): Tollbar {
    const tollbar = new Tollbar();
    onTestFinished(() => tollbar.dispose());
    return tollbar;
  }

  folder(name: string): string {
    const path = join(this.scratch, name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  start(args: string[], options: ProgramOptions = {}, launcher: string[] = []): Program {
    const [command = "", ...rest] = [...launcher, this.binary, ...args];
    const program = new Program(command, rest, { cwd: this.home, ...options, env: { ...this.env, ...options.env } });
    this.programs.push(program);
    return program;
  }

  /** Runs a command that may fail. */
  attempt(...args: string[]): Promise<Program> {
    return this.start(args).ended;
  }

  /** Runs a command that must succeed. */
  run(...args: string[]): Promise<string> {
    return this.start(args).output();
  }

  /** Runs a command that must fail, and gives its reason. */
  async refusal(...args: string[]): Promise<string> {
    const { code, stderr, stdout } = await this.attempt(...args);
    if (!code) throw new Error(`Expected "${args.join(" ")}" to fail, and got: ${stdout}`);
    return stderr;
  }

  async json<T>(...args: string[]): Promise<T> {
    return JSON.parse(await this.run("--json", ...args));
  }

  /** Takes any free port at first, and the same one after that. */
  async serve(env?: NodeJS.ProcessEnv): Promise<void> {
    this.serving = this.start(["serve", "--port", `${this.port}`], { env }, this.launcher);
    const [, port] = await this.serving.printed(/^listening on http:\/\/127\.0\.0\.1:(\d+)\n/);
    this.port = Number(port);
  }

  /** The latest `tollbar serve`. */
  get owner(): Program {
    if (!this.serving) throw new Error("Tollbar has not been started.");
    return this.serving;
  }

  get origin(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  async restart(signal: "SIGTERM" | "SIGKILL" = "SIGTERM"): Promise<void> {
    await this.owner.end(signal);
    await this.serve();
  }

  earnings(...flags: string[]): Promise<Earnings> {
    return this.json("earnings", ...flags);
  }

  createKey(label: string, ...flags: string[]): Promise<IssuedKey> {
    return this.json("key", "create", label, ...flags);
  }

  buyer(buyer: string, ...flags: string[]): Promise<BuyerView> {
    return this.json("buyer", "show", buyer, ...flags);
  }

  async balance(buyer: string, ...flags: string[]): Promise<number> {
    return (await this.buyer(buyer, ...flags)).balance_micros;
  }

  /** Newest first. */
  history(buyer: string): Promise<{ calls: CallView[]; payments: PaymentView[] }> {
    return this.json("buyer", "history", buyer);
  }

  async server(name: string): Promise<ServerView | undefined> {
    return (await this.json<ServerView[]>("server", "list")).find((server) => server.name === name);
  }

  /** Oldest first. */
  async feed(...flags: string[]): Promise<FeedRow[]> {
    const lines = (await this.run("--json", "feed", "--once", ...flags)).split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  async dispose(): Promise<void> {
    await Promise.allSettled(this.programs.map((program) => program.end("SIGKILL")));
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}
