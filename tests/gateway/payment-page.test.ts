import { expect, test } from "vitest";
import { openCheckout } from "../support/checkout";
import { redirectOf, send, submit } from "../support/http";
import { CHECKOUT_URL, Provider } from "../support/provider";
import { openShop, PRICE } from "../support/shop";
import { tampered } from "../support/tampered";

test("the payment page shows the tool and its price, as HTML or JSON, and changes nothing", async () => {
  const { tollbar, newProspect } = await openShop();
  const { paymentUrl } = await newProspect();
  const page = await send(paymentUrl, { headers: { accept: "text/html" } });
  const json = await send(paymentUrl, { headers: { accept: "application/json" } });

  expect(page.headers["content-type"]).toContain("text/html");
  expect(page.text).toMatch(/echo.*\$0\.01/s);
  expect(JSON.parse(json.text)).toMatchObject({ server: "shop", name: "echo", price_micros: PRICE, rails: ["test"] });
  expect(await tollbar.json("buyer", "list")).toEqual([]);
});

test("the payment page escapes what the server and the buyer wrote", async () => {
  const { stranger } = await openShop();
  const { payment_url } = (await stranger.call("<b>markup</b>")).offer;
  const { text } = await submit(payment_url, { rail: "test", amount: '"><img src=x>' });

  for (const words of ["markup", "alert(1)", "img src=x"]) expect(text).toContain(words);
  expect(text).not.toMatch(/<b>markup|<script>alert|<img/);
});

test("a bad amount or rail opens no checkout", async () => {
  const { paymentUrl } = await (await openShop()).newProspect();
  for (const amount of ["", "0", "-5", "five", "1,000", "1e3", "0.0000001", "99999999999999999999"]) {
    expect.soft((await submit(paymentUrl, { rail: "test", amount })).status, amount).toBe(400);
  }

  const refused = await submit(paymentUrl, { rail: "barter", amount: "5" }, { accept: "application/json" });
  expect([refused.status, JSON.parse(refused.text).error]).toEqual([400, expect.stringContaining("rail")]);
});

test("a link that was changed is not valid", async () => {
  const { paymentUrl } = await (await openShop()).newProspect();

  expect((await send(tampered(paymentUrl))).status).toBe(404);
  expect((await submit(tampered(paymentUrl), { rail: "test", amount: "5" })).status).toBe(404);
});

test("the custom rail's checkout gets a reference, the amount and a way back that credits nothing", async () => {
  const { tollbar, newProspect } = await openShop();
  await Provider.connect(tollbar);
  const prospect = await newProspect();
  const checkout = new URL(await openCheckout(prospect.paymentUrl, "custom", "$2,50"));

  expect(checkout.origin + checkout.pathname).toBe(CHECKOUT_URL);
  expect([...checkout.searchParams.keys()]).toEqual(["reference", "amount_micros", "return_url"]);
  expect(checkout.searchParams.get("amount_micros")).toBe("2500000");
  expect((await send(`${checkout.searchParams.get("return_url")}`)).status).toBe(200);
  expect((await prospect.call("echo")).status).toBe(402);
});

test("the test rail credits when its button is pressed, and once however often that is", async () => {
  const prospect = await (await openShop()).newProspect();
  const checkout = await openCheckout(prospect.paymentUrl, "test", "2");
  expect((await send(checkout)).text).toContain("$2.00");
  expect((await prospect.call("echo")).status).toBe(402);

  for (let press = 0; press < 3; press++) redirectOf(await submit(checkout, {}));
  expect((await prospect.call("echo")).receipt?.balance_micros).toBe(2_000_000 - PRICE);
});
