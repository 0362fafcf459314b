import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { testsPath } from "./paths";
import { until } from "./until";

export interface Run {
  name: string;
  arguments: Record<string, unknown>;
}

export interface Start {
  pid: number;
  grandchild?: number;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

/** Steers and observes one `fixtures/server.js`, through the files in its folder. */
export class Fixture {
  readonly command: string[];

  constructor(
    private readonly folder: string,
    ...quirks: ("stubborn" | "silent")[]
  ) {
    this.command = [process.execPath, testsPath("fixtures/server.js"), folder, ...quirks];
  }

  /** Every line that reached the server, as it arrived. */
  received(): string[] {
    return this.journal("received");
  }

  /** The params of each message with this method that reached the server. */
  paramsOf<Params = Record<string, unknown>>(wanted: string): Params[] {
    const messages = this.received().map((line) => JSON.parse(line));
    return messages.filter(({ method }) => method === wanted).map(({ params }) => params);
  }

  runs(): Run[] {
    return this.paramsOf("tools/call");
  }

  starts(): Start[] {
    return this.journal("starts").map((line) => JSON.parse(line));
  }

  async untilRuns(count: number): Promise<void> {
    await until(`${count} calls reach the server`, () => this.runs().length >= count);
  }

  /** Lets every call with the argument `held` answer, from now on. */
  release(): void {
    writeFileSync(join(this.folder, "released"), "");
  }

  /** Makes every start fail until `mend`. */
  break(): void {
    writeFileSync(join(this.folder, "broken"), "");
  }

  mend(): void {
    rmSync(join(this.folder, "broken"));
  }

  protected journal(name: string): string[] {
    const path = join(this.folder, name);
    // What follows the last line break is still being written.
    return existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
  }
}
