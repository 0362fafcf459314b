import { type ChildProcess, spawn } from "node:child_process";
import { until } from "./until";

export interface ProgramOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** `null` leaves it open. */
  stdin?: string | null;
}

/** A process that a test started, with all that it has printed so far. */
export class Program {
  stdout = "";
  stderr = "";
  /** `undefined` while it runs, and `null` if a signal ended it. */
  code: number | null | undefined;
  readonly ended: Promise<Program>;
  private readonly child: ChildProcess;

  constructor(command: string, args: string[], { stdin, ...options }: ProgramOptions = {}) {
    this.child = spawn(command, args, options);
    this.child.stdout?.setEncoding("utf8").on("data", (text) => {
      this.stdout += text;
    });
    this.child.stderr?.setEncoding("utf8").on("data", (text) => {
      this.stderr += text;
    });
    // A program may end without reading its input.
    if (stdin !== null) this.child.stdin?.on("error", () => {}).end(stdin);
    this.ended = new Promise((resolve, reject) => {
      this.child.on("error", reject).on("close", (code) => {
        this.code = code;
        resolve(this);
      });
    });
  }

  get pid(): number {
    if (this.child.pid === undefined) throw new Error(`${this.child.spawnfile} did not start.`);
    return this.child.pid;
  }

  /** Its output, once it has ended well. */
  async output(): Promise<string> {
    await this.ended;
    if (this.code !== 0) throw this.failure();
    return this.stdout;
  }

  printed(pattern: RegExp): Promise<RegExpMatchArray> {
    return until(`it prints ${pattern}`, () => {
      const match = this.stdout.match(pattern);
      if (!match && this.code !== undefined) throw this.failure();
      return match;
    });
  }

  end(signal: NodeJS.Signals): Promise<Program> {
    this.child.kill(signal);
    return this.ended;
  }

  private failure(): Error {
    return new Error(`${this.child.spawnargs.join(" ")} ended with ${this.code}:\n${this.stderr}${this.stdout}`);
  }
}
