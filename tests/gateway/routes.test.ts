import { expect, test } from "vitest";
import { bearer, cookieFrom, read } from "../stripe/support/pages";
import { redirectOf, send, submit } from "../support/http";
import { Provider } from "../support/provider";
import { openShop } from "../support/shop";
import { until } from "../support/until";

test("the MCP routes are served with a closing slash", async () => {
  const { stranger, newBuyer } = await openShop();
  const buyer = await newBuyer();
  for (const ending of ["/", "/402/", "/402/?from=chat"]) {
    expect((await buyer.at(stranger.url + ending).call("echo")).said, ending).toBe("hello");
  }

  const events = await buyer.at(`${stranger.url}/sse/`).listen();
  expect(events.status).toBe(200);
  const path = await until("the stream names its endpoint", () => events.text.match(/^data: (\/.*)\n/m)?.[1]);
  const messages = buyer.at(new URL(path.replace("?", "/?"), stranger.url).href);
  expect((await messages.initialize("2024-11-05")).status).toBe(202);
});

test("pages, forms, webhooks and /health are served with a closing slash", async () => {
  const { tollbar, newProspect } = await openShop();
  const { key, paymentUrl } = await newProspect();
  const { webhookUrl, secret } = await Provider.connect(tollbar);
  await new Provider(`${webhookUrl}/`, secret).pay(`${paymentUrl}/`, "5");

  const cookie = cookieFrom(await submit(`${tollbar.origin}/account/`, { action: "sign_in", key }));
  expect(await read(`${tollbar.origin}/account/`, cookie)).toMatchObject({ balance_micros: 5_000_000 });
  expect(await read(`${tollbar.origin}/s/shop/`)).toMatchObject({ server: "shop" });
  const checkout = redirectOf(await submit(`${tollbar.origin}/s/shop/`, { rail: "test", amount: "5" }));
  const returnUrl = redirectOf(await submit(checkout.replace("?", "/?"), {}));
  expect(await read(`${returnUrl}/`)).toMatchObject({ status: "credited" });
  expect((await send(`${tollbar.origin}/health/`, { headers: { host: "container" } })).status).toBe(200);
  for (const path of ["/", "//", "/s/"]) expect((await send(tollbar.origin + path)).status, path).toBe(404);
});

test("every page tells proxies to leave it as it is, so that its contact link works", async () => {
  const { tollbar, newProspect } = await openShop();
  await tollbar.run("seller", "--contact", "help@example.com");
  const { key, paymentUrl } = await newProspect();
  const checkout = redirectOf(await submit(paymentUrl, { rail: "test", amount: "5" }));
  const returnUrl = redirectOf(await submit(checkout, {}));

  for (const url of [paymentUrl, returnUrl, `${tollbar.origin}/s/shop`, `${tollbar.origin}/account`]) {
    const { headers, text } = await send(url, { headers: bearer(key) });
    expect(text).toContain("mailto:help@example.com");
    expect(headers["cache-control"]?.split(", "), url).toEqual(["no-store", "no-transform"]);
  }
});
