import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test, vi } from "vitest";
import { buyInSession, CHARGED, paidResult, sales, sell, textOf } from "../clients/buying";
import { connectSdk1 } from "../clients/connect";
import { npmProgram } from "../clients/installed";
import { Tollbar } from "../support/tollbar";

async function sellFolder(...flags: string[]) {
  const tollbar = Tollbar.forTest();
  const folder = tollbar.folder("for-sale");
  return { folder, ...(await sell([...flags, "--", npmProgram("mcp-server-filesystem"), folder], tollbar)) };
}

const reading = (path: string) => ({ name: "read_text_file", arguments: { path } });

test("server-filesystem sells writes and reads in its folder", async () => {
  const { tollbar, url, folder } = await sellFolder();
  const [client, path] = [await connectSdk1(url), join(folder, "note.txt")];

  expect(await buyInSession(client, { name: "write_file", arguments: { path, content: "hi" } })).toMatchObject(CHARGED);
  expect(readFileSync(path, "utf8")).toBe("hi");
  expect(await client.callTool(reading(path))).toMatchObject(paidResult("hi"));
  expect(await tollbar.earnings()).toMatchObject(sales(2));
});

test.for(["shared", "exclusive", "per-buyer"])(
  "a buyer's roots do not widen the folder of server-filesystem when it is %s",
  async (isolation) => {
    const { tollbar, url, newKey, folder } = await sellFolder("--isolation", isolation);
    const diary = join(tollbar.home, "diary.txt");
    writeFileSync(diary, "the owner's own");
    const client = await connectSdk1(url, { key: await newKey(), capabilities: { roots: { listChanged: true } } });
    const listRoots = vi.fn(() => ({ roots: [{ uri: pathToFileURL(tollbar.home).href }] }));
    client.setRequestHandler(ListRootsRequestSchema, listRoots);
    const allowed = async () => textOf(await client.callTool({ name: "list_allowed_directories", arguments: {} }));
    // The first call starts the buyer's process, so there is one to hear of the change.
    const allowedAtFirst = await allowed();
    await client.sendRootsListChanged();

    expect(allowedAtFirst).toContain(folder);
    expect(textOf(await client.callTool(reading(diary)))).toContain("Access denied");
    expect(await allowed()).toBe(allowedAtFirst);
    expect(listRoots).not.toHaveBeenCalled();
  },
);
