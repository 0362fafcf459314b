import { once } from "node:events";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { ServerView, Status } from "../../ui/src/api/generated";
import type { Caller } from "./caller";
import { testsPath } from "./paths";
import { customersOf } from "./shop";
import { Tollbar } from "./tollbar";

export const PLANTED = "planted by the owner";
export const PUBLISH = ["publish", "server", "shop", "--remembers", "no"];
/** A launcher that puts Tollbar in a user namespace of its own, in which no further one can be made. */
export const WITHOUT_NAMESPACES = [
  ...["unshare", "--user", "--map-root-user", "sh", "-c"],
  'echo 0 > /proc/sys/user/max_user_namespaces && exec "$0" "$@"',
];

/** Writes a file under the owner's home, and gives its path. */
export function plant(tollbar: Tollbar, path: string, text = PLANTED): string {
  const file = join(tollbar.home, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
}

/** Listens on loopback until the test ends, and greets whoever connects. */
export async function plantPort(): Promise<number> {
  const server = createServer((socket) => socket.on("error", () => {}).end(PLANTED)).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

/** Makes a project of `fixtures/reaching.js` in the owner's home. `needs` are the calls that it makes as it starts. */
export function installProject(tollbar: Tollbar, name = "project", needs: object = {}) {
  const folder = dirname(plant(tollbar, `${name}/package.json`, '{"type": "module"}'));
  plant(tollbar, `${name}/needs.json`, JSON.stringify(needs));
  copyFileSync(testsPath("fixtures/reaching.js"), join(folder, "server.js"));
  return { folder, command: [process.execPath, join(folder, "server.js")] };
}

/** What a tool said, or `undefined` if it failed. Anything but an answer from the tool is an error. */
export async function reach(buyer: Caller, tool: string, input: object): Promise<string | undefined> {
  const { said, text, result } = await buyer.call(tool, input);
  if (said === undefined) throw new Error(`Expected the tool to answer, and got: ${text}`);
  return result?.isError ? undefined : said;
}

export function shown(tollbar: Tollbar, server = "shop"): Promise<ServerView> {
  return tollbar.json("server", "show", server);
}

export async function noticesOf(tollbar: Tollbar): Promise<Status["confinement_notices"]> {
  return (await tollbar.json<Status>("status")).confinement_notices;
}

/** Runs the first command that a message gives. */
export function followAdvice(tollbar: Tollbar, advice: string | undefined): Promise<string> {
  const command = advice?.match(/`tollbar ([^`]+)`/)?.[1];
  if (!command) throw new Error(`Expected a command in: ${advice}`);
  return tollbar.run(...command.split(" "));
}

/** A running Tollbar that sells such a project as `shop`, not yet published. */
export async function openReachingShop({ tollbar = Tollbar.forTest(), flags = [] as string[], needs = {} } = {}) {
  const project = installProject(tollbar, "project", needs);
  await tollbar.serve();
  await tollbar.run("server", "add", "shop", ...flags, "--", ...project.command);
  await tollbar.run("price", "set", "shop", "--all", "0.01");
  const { newBuyer } = customersOf(tollbar, "shop");
  return { tollbar, project, newBuyer, buyer: await newBuyer() };
}
