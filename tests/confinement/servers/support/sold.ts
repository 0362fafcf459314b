import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished } from "vitest";
import type { Caller } from "../../../support/caller";
import { PLANTED, PUBLISH, plant, reach, shown } from "../../../support/reaching-shop";
import { customersOf, PRICE } from "../../../support/shop";
import type { Tollbar } from "../../../support/tollbar";

/** Starts Tollbar, and sells a server as `shop`, not yet published. `adding` is for `server add`. */
export async function sellUnconfined(tollbar: Tollbar, adding: string[]) {
  await tollbar.serve();
  await tollbar.run("server", "add", "shop", ...adding);
  await tollbar.run("price", "set", "shop", "--all", "0.01");
  const { newBuyer } = customersOf(tollbar, "shop");

  /** Gives the grants that it got. */
  async function publish(...flags: string[]) {
    await tollbar.run(...PUBLISH, ...flags);
    const { confinement, grants } = await shown(tollbar);
    expect(confinement).toBe("full");
    return grants;
  }

  return { buyer: await newBuyer(), newBuyer, publish };
}

/** What a tool said, in a call that must succeed and be charged. */
export async function buy(buyer: Caller, tool: string, input: object = {}): Promise<string> {
  const { receipt, said, text } = await buyer.call(tool, input);
  expect(receipt?.charged_micros, text).toBe(PRICE);
  return said ?? "";
}

/**
 * Sells a copy of `reaching.js` or `reaching.py`, and checks that it reads the owner's file until it is published, and
 * afterwards still works but cannot.
 */
export async function sellAndConfine(tollbar: Tollbar, adding: string[], publishing: string[] = []) {
  const diary = plant(tollbar, "diary.txt");
  const shop = await sellUnconfined(tollbar, adding);
  expect(await buy(shop.buyer, "read", { path: diary })).toBe(PLANTED);

  const grants = await shop.publish(...publishing);

  await buy(shop.buyer, "write", { path: "~/note.txt", text: "kept" });
  expect(await buy(shop.buyer, "read", { path: "~/note.txt" })).toBe("kept");
  expect(await reach(shop.buyer, "read", { path: diary })).toBeUndefined();
  return { ...shop, grants };
}

/** Serves files on loopback until the test ends. They may be added to later, and any other path gets 404. */
export async function serveFiles(files: Record<string, string | Buffer> = {}) {
  const asked: { path: string; authorization?: string }[] = [];
  const server = createServer(({ url: path = "", headers }, response) => {
    asked.push({ path, authorization: headers.authorization });
    // As registries do.
    response.setHeader("cache-control", "max-age=600");
    response.writeHead(path in files ? 200 : 404, { "content-type": path.endsWith("/") ? "text/html" : "text/plain" });
    response.end(files[path]);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return { files, asked, origin: `http://127.0.0.1:${port}`, destination: `localhost:${port}` };
}
