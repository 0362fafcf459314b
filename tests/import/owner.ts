import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { ImportCandidate, ServerView } from "../../ui/src/api/generated";
import { Fixture, type Start } from "../support/fixture";
import { Tollbar } from "../support/tollbar";

export interface Report {
  servers: (ImportCandidate & { source: string })[];
  problems: string[];
}

export const SECRET = "sk-owners-own-0123456789";

export const config = (mcpServers: object) => JSON.stringify({ mcpServers }, null, 2);
export const namesIn = ({ servers }: Report) => servers.map(({ name }) => name).sort();

/** Someone with an empty home folder, and a fixture server to name in their configs. */
export function newOwner() {
  const tollbar = Tollbar.forTest();
  const fixture = new Fixture(tollbar.folder("fixture"));
  const [command = "", ...args] = fixture.command;

  /** `path` starts at the home folder, where commands run. */
  function write(path: string, content: string | Buffer | object): string {
    const full = resolve(tollbar.home, path);
    mkdirSync(dirname(full), { recursive: true });
    writeFileSync(full, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
    return full;
  }

  const save = (...words: string[]) => tollbar.json<Report>("server", "import", ...words);
  const preview = (...words: string[]) => save("--dry-run", ...words);
  const paste = async (stdin: string, ...flags: string[]): Promise<Report> =>
    JSON.parse(await tollbar.start(["--json", "server", "import", "-", ...flags], { stdin }).output());
  const saved = () => tollbar.json<ServerView[]>("server", "list");

  /** An entry that runs the fixture. */
  const entry = (fields: object = {}, ...more: string[]) => ({ command, args: [...args, ...more], ...fields });

  /** What the fixture's process gets when this server is started. */
  async function launch(name: string): Promise<Start | undefined> {
    await tollbar.serve();
    await tollbar.run("server", "start", name);
    return fixture.starts().at(-1);
  }

  return { tollbar, fixture, write, save, preview, paste, saved, entry, launch };
}
