import { expect, test } from "vitest";
import { filesHolding } from "../support/data-folder";
import { redirectOf, send, submit } from "../support/http";
import { binaryPath } from "../support/paths";
import { Program } from "../support/program";
import { publishServer } from "../support/publish";
import { addShop, PRICE } from "../support/shop";
import { bearer, begin, read } from "./support/pages";
import { DOLLAR, paidShop, stripeShop } from "./support/shop";

test("the storefront gives tools, prices, the owner's amounts and snippets as JSON", async () => {
  const { tollbar, stranger } = await stripeShop({ live: true });
  await tollbar.run("seller", "--name", "Lantern Docs", "--amounts", "2", "7.50");
  const front = await read(`${tollbar.origin}/s/shop`);

  expect(front).toMatchObject({ seller: "Lantern Docs", url: stranger.url, rails: ["stripe"] });
  expect(front.amounts_micros).toEqual([2 * DOLLAR, 7.5 * DOLLAR]);
  expect(front.items).toContainEqual(expect.objectContaining({ name: "echo", price_micros: PRICE }));
  expect(front.snippets[0].text).toContain(stranger.url);
});

test("the curl snippet works as it is written", async () => {
  const { tollbar, buyer } = await paidShop();
  const { snippets } = await read(`${tollbar.origin}/s/shop`);
  const { text } = snippets.find(({ client }: { client: string }) => client === "curl");
  const curl = new Program("sh", ["-c", text.replace("YOUR_KEY", buyer.key)], { env: tollbar.env });

  expect(await curl.output()).toContain('"name":"echo"');
});

test("a buyer's snippets hold no path of the seller's", async () => {
  const { tollbar, fixture } = await stripeShop();
  const snippets = JSON.stringify((await read(`${tollbar.origin}/s/shop`)).snippets);

  expect(snippets).toContain("/mcp/shop");
  for (const path of [tollbar.scratch, ...fixture.command, binaryPath("tollbar")]) expect(snippets).not.toContain(path);
});

test("a private or unknown server has no storefront", async () => {
  const { tollbar } = await stripeShop();
  await addShop(tollbar, "hidden", ["--private"]);

  for (const name of ["hidden", "absent"]) expect((await send(`${tollbar.origin}/s/${name}`)).status).toBe(404);
});

test("on the public address, only a live, published server has a storefront, and its buyer returns there", async () => {
  const { tollbar, stripe } = await stripeShop({ live: true });
  const { port } = await tollbar.json<{ port: number }>("publish", "address", "https://shop.test", "--port", "0");
  const [url, headers] = [`http://127.0.0.1:${port}/s/shop`, { host: "shop.test" }];
  expect((await send(url, { headers })).status).toBe(404);

  await publishServer(tollbar, "shop");
  expect((await begin(stripe, url, headers)).returnUrl).toContain("https://shop.test/return/");
  await tollbar.run("server", "mode", "shop", "test");
  expect((await send(url, { headers })).status).toBe(404);
});

test("the return page shows a new key only in the browser that began its checkout", async () => {
  const { tollbar, stripe, stranger } = await stripeShop();
  const url = `${tollbar.origin}/s/shop`;
  const [own, other] = [await begin(stripe, url), await begin(stripe, url)];
  expect(await read(own.returnUrl, own.cookie)).toMatchObject({ status: "waiting", key: null });
  stripe.pay(own.session);
  await stripe.flush();

  for (const cookie of [{}, other.cookie]) {
    expect(await read(own.returnUrl, cookie)).toMatchObject({ status: "credited", key: null });
  }
  const { key } = await read(own.returnUrl, own.cookie);
  expect((await stranger.withKey(key).call("echo")).receipt?.balance_micros).toBe(5 * DOLLAR - PRICE);
  expect(JSON.stringify(stripe.requests)).not.toContain(key);
  expect(filesHolding(tollbar, key)).toEqual([]);
});

test("every page escapes what the seller and the server wrote", async () => {
  const { tollbar, buyer } = await paidShop();
  await tollbar.run("seller", "--name", "<i>Name</i>", "--tagline", '"><img src=x><script>x</script>');
  await buyer.call("<b>markup</b>");

  for (const url of [buyer.paymentUrl, `${tollbar.origin}/s/shop`, `${tollbar.origin}/account`]) {
    const { text } = await send(url, { headers: bearer(buyer.key) });
    expect(text).toContain("img src=x");
    expect(text).not.toMatch(/<i>Name|<img src=x|<b>markup|<script>/);
  }
});

test("the seller's links must be web or email addresses, and the amounts payable", async () => {
  const { tollbar } = await stripeShop();
  const before = await tollbar.json("seller");
  const mistakes = [
    ["--terms", "javascript:alert(1)"],
    ["--contact", "javascript:alert(1)//a@b.test"],
    ["--amounts", "0"],
    ["--amounts", "five"],
    ["--amounts", "1", "2", "3", "4", "5", "6"],
  ];
  for (const flags of mistakes) expect.soft((await tollbar.attempt("seller", ...flags)).code, `${flags}`).not.toBe(0);

  expect(await tollbar.json("seller")).toEqual(before);
});

test("a buyer who never returns from the checkout has the key already", async () => {
  const { tollbar, stripe, stranger } = await stripeShop();
  const begun = await submit(`${tollbar.origin}/s/shop`, { rail: "stripe", amount: "5" });
  stripe.pay(stripe.sessionAt(redirectOf(begun)));
  await stripe.flush();
  expect((await stranger.withKey(JSON.parse(begun.text).key).call("echo")).status).toBe(200);
});
