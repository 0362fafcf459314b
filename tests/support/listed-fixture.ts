import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Fixture } from "./fixture";
import { testsPath } from "./paths";

export const SCHEMA = {
  type: "object",
  properties: {
    query: { type: "string" },
    limit: { type: "number" },
    rows: { type: "integer", minimum: 1, maximum: 1000, default: 100 },
    format: { type: "string", enum: ["text", "csv", "json"], default: "text" },
    symbols: { type: "array", items: { type: "string" } },
    exact: { type: "boolean", default: false },
    options: { type: "object", properties: { depth: { type: "integer", default: 1 } } },
  },
};

export function schemaOf(properties: object, rest: object = {}): object {
  return { type: "object", properties, ...rest };
}

/** Steers `fixtures/listed.js`, which offers the tools `search`, `browse` and `ping` and the prompt `summarize`. */
export class ListedFixture extends Fixture {
  override readonly command: string[];
  private readonly file: string;

  constructor(folder: string) {
    super(folder);
    this.command = [process.execPath, testsPath("fixtures/listed.js"), folder];
    this.file = join(folder, "tools.json");
  }

  /** Gives `search` and `browse` this schema from the next listing on. `ping` has no arguments. */
  list(inputSchema: object, description = "Finds things."): void {
    const tools = ["search", "browse"].map((name) => ({ name, description, inputSchema }));
    writeFileSync(this.file, JSON.stringify([...tools, { name: "ping", inputSchema: schemaOf({}) }]));
  }
}
