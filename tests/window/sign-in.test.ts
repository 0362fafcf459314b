import { expect, test } from "vitest";
import { App } from "../sign-in/support/app";
import { publishServer } from "../support/publish";
import { openShop } from "../support/shop";
import { publicListener } from "../tunnels/support/public";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

const DIALOG = "[role=dialog]";
const SNIPPET = `${labelled("Connect a client")} [role=tabpanel]:not([hidden])`;

test("the window shows how each buyer connects", async () => {
  const { tollbar } = await openShop();
  await tollbar.createKey("Bob");
  const { key } = await tollbar.createKey("Ada", "--credit", "5");
  await (await App.at(`${tollbar.origin}/connect/shop`)).signIn(undefined, { key });
  const app = await openWindow(tollbar);
  await app.click("Buyers", "nav");

  await app.sees(labelled("Buyers"), /Ada \$5[^A-Z]*Notes/);
  await app.sees(labelled("Buyers"), /Bob \$0[^A-Z]*Key/);
  await app.photograph("buyers-connecting");
  await app.click("Ada");
  await app.sees(labelled("Signed-in apps"), /Notes \(app\.example\) on shop, last used/);
  await app.photograph("buyer-connections");
});

test("Publish offers the sign-in URL first, and moves it to a second host name that answers", async () => {
  const { tollbar } = await openShop();
  const { port } = await tollbar.json<{ port: number }>("publish", "address", "https://tollbar.test", "--port", "0");
  const [first, second] = [`http://127.0.0.1:${port}`, `http://localhost:${port}`];
  await tollbar.run("publish", "address", first);
  await publishServer(tollbar, "shop");
  const app = await openWindow(tollbar);
  await app.click("Publish", "nav");
  await app.sees(SNIPPET, `${first}/connect/shop`);
  await app.sees(labelled("Public URLs"), `${first}/connect/shop`);
  await app.photograph("publish-sign-in");

  await app.click("Second host name");
  await app.fill("Second address", tollbar.origin);
  await app.click("Save", DIALOG);
  await app.sees(`${DIALOG} [role=alert]`, "published or not");
  await app.photograph("publish-second-host");
  await app.fill("Second address", second);
  await app.click("Save", DIALOG);
  await app.sees(SNIPPET, `${second}/connect/shop`);
  expect(await publicListener(tollbar)).toMatchObject({ sign_in_address: second });
});
