import { expect, test } from "vitest";
import { Caller } from "../support/caller";
import { schemaOf } from "../support/listed-fixture";
import { Tollbar } from "../support/tollbar";
import { labelled } from "./app-window";
import { tollbarListing } from "./catalog";
import { openWindow } from "./desktop";

const MARKUP = "<img id=live src=x onerror=alert(1)>";

test("markup from servers, buyers and config files stays text on every screen", async () => {
  const inputSchema = schemaOf({ [MARKUP]: { type: "string", description: MARKUP } });
  const tollbar = await tollbarListing([{ name: MARKUP, description: MARKUP, inputSchema }]);
  const { key } = await tollbar.createKey(MARKUP, "--credit", "1");
  await new Caller(`${tollbar.origin}/mcp/shop`).withKey(key).call(MARKUP, { [MARKUP]: MARKUP });
  const app = await openWindow(tollbar);

  async function showsAsText(selector: string) {
    await app.sees(selector, MARKUP);
    expect(await app.texts("#live"), selector).toEqual([]);
  }

  await showsAsText(labelled("Tools"));
  await showsAsText(labelled("Tool"));
  await app.shortcut("k");
  await app.fill("Search", "img");
  await showsAsText("[role=dialog]");
  await app.press("Escape");
  await app.click("Feed");
  await app.click("shop/", labelled("Calls"));
  await showsAsText(labelled("Arguments"));
  for (const screen of ["Earnings", "Buyers"]) {
    await app.click(screen, "nav");
    await app.seesOnly("h1", [screen]);
    await showsAsText("main");
  }
  await app.click("Add a server");
  await app.fill("Command line", JSON.stringify({ mcpServers: { a: { command: "a", args: [MARKUP] }, [MARKUP]: {} } }));
  await app.click("Review 1 server");
  await showsAsText(labelled("Problems"));
});

test("the page runs no inline script or style, and cannot use Tauri's other commands", async () => {
  const app = await openWindow(Tollbar.forTest());

  await app.browser.execute(() => {
    document.body.insertAdjacentHTML(
      "beforeend",
      '<style>nav { display: none }</style><button onclick="this.remove()" id="inline"></button>',
    );
    document.querySelector<HTMLElement>("#inline")?.click();
  });
  const refusals: string[] = [];
  await expect.poll(async () => refusals.push(...(await app.takeRefusals())), { timeout: 20_000 }).toBe(2);
  expect(refusals.sort()).toEqual([expect.stringMatching(/^script-src/), expect.stringMatching(/^style-src/)]);
  await app.seesOnly("#inline", [""]);

  const answer = await app.browser.execute(() =>
    Reflect.get(window, "__TAURI_INTERNALS__").invoke("plugin:app|version").catch(String),
  );
  expect(answer).toMatch(/not allowed/);
});
