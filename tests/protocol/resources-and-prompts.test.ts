import { describe, expect, test } from "vitest";
import type { Trial } from "../../ui/src/api/generated";
import { payWithPlayMoney } from "../support/checkout";
import { ERAS, speaking } from "../support/revisions";
import { PRICE } from "../support/shop";
import { openProtocolShop } from "./shop";

const KINDS = [
  {
    kind: "resource",
    name: "file:///menu.txt",
    method: "resources/read",
    params: { uri: "file:///menu.txt" },
    list: "resources/list",
    trial: {},
    goods: "contents of file:///menu.txt",
  },
  {
    kind: "template",
    name: "note://{id}",
    method: "resources/read",
    params: { uri: "note://7" },
    list: "resources/templates/list",
    trial: { uri: "note://7" },
    goods: "contents of note://7",
  },
  {
    kind: "prompt",
    name: "greet",
    method: "prompts/get",
    params: { name: "greet", arguments: { who: "Ada" } },
    list: "prompts/list",
    trial: { who: "Ada" },
    goods: "greet Ada",
  },
];

describe.for(KINDS)("a $kind", ({ name, method, params, list, trial, goods }) => {
  test("is hidden until it is made free, and can be hidden again", async () => {
    const { fixture, stranger, setPrice } = await openProtocolShop({ price: null });
    const seen = async () => [
      (await stranger.request(list)).text.includes(name),
      (await stranger.request(method, params)).text.includes(goods),
    ];

    expect(await seen()).toEqual([false, false]);
    await setPrice(name, "free");
    expect(await seen()).toEqual([true, true]);
    await setPrice(name, "hidden");
    expect(await seen()).toEqual([false, false]);
    expect(fixture.paramsOf(method)).toEqual([params]);
  });

  test("gets a 402 in both forms, and is sold to the key in _meta once that is paid for", async () => {
    const { fixture, stranger } = await openProtocolShop();
    const refused = await stranger.request(method, params);
    const unpaid = { code: 402, data: { price_micros: PRICE } };
    expect(refused).toMatchObject({ status: 402, error: unpaid });
    for (const era of ERAS) {
      expect(await (await speaking(era, stranger)).request(method, params)).toMatchObject({
        status: 200,
        error: unpaid,
      });
    }

    await payWithPlayMoney(refused.offer.payment_url, "1");
    const sold = await stranger.request(method, { ...params, _meta: { "tollbar/payment-key": refused.offer.key } });
    expect(sold.text).toContain(goods);
    expect(sold.receipt).toMatchObject({ charged_micros: PRICE, balance_micros: 1e6 - PRICE });
    expect(fixture.paramsOf(method)).toEqual([params]);
  });

  test("is charged once under an idempotency key, which fits no other request", async () => {
    const { fixture, newBuyer } = await openProtocolShop();
    const buyer = await newBuyer();
    const ordering = buyer.with({ "idempotency-key": "order-1" });
    await ordering.request(method, params);

    expect((await ordering.request(method, params)).text).toContain(goods);
    expect((await ordering.request("resources/read", { uri: "note://8" })).status).toBe(409);
    expect(fixture.paramsOf(method)).toHaveLength(1);
    expect(await buyer.callsCharged()).toBe(1);
  });

  test("is bought by try", async () => {
    const { tollbar } = await openProtocolShop();

    expect(await tollbar.json<Trial>("try", "shop", name, JSON.stringify(trial))).toMatchObject({
      succeeded: true,
      charged_micros: PRICE,
      result: expect.stringContaining(goods),
    });
  });
});

test("a prompt takes the key as an argument, which stays behind", async () => {
  const { fixture, stranger, newBuyer } = await openProtocolShop();
  const payment_key = (await newBuyer()).issued.key;

  expect((await stranger.request("prompts/list")).text).toContain("payment_key");
  const { receipt } = await stranger.request("prompts/get", { name: "greet", arguments: { who: "Ada", payment_key } });
  expect(receipt?.charged_micros).toBe(PRICE);
  expect(fixture.received().join()).not.toContain(payment_key);
});

test("a prompt and a tool of the same name have separate prices", async () => {
  const { stranger, setPrice } = await openProtocolShop({ price: null });
  await setPrice("echo", "free");
  expect((await stranger.request("prompts/get", { name: "echo" })).error?.code).toBe(-32602);

  await setPrice("--kind", "prompt", "echo", "2");
  expect((await stranger.request("prompts/get", { name: "echo" })).offer.price_micros).toBe(2e6);
  expect((await stranger.call("echo")).said).toBe("hello");
});

test("a free template is no way round a hidden or dearer resource", async () => {
  const { fixture, stranger, setPrice } = await openProtocolShop({ price: null });
  await setPrice("file:///{+path}", "free");
  await setPrice("file:///report.pdf", "5");
  const read = (path: string) => stranger.request("resources/read", { uri: `file:///${path}` });
  const spellings = (name: string) => [
    ...[name, name.toUpperCase(), name.replace(".", "%2E")],
    ...["/", "./", "a/../", "a/%2e%2e/", "a\\..\\", "a%2F..%2F"].map((prefix) => prefix + name),
    ...["/", "/.", "?v=1", "#top", " ", "\n", "%00"].map((suffix) => name + suffix),
  ];
  for (const path of [...spellings("secret.txt"), ...spellings("admin/users.txt"), ...spellings("report.pdf")]) {
    expect.soft((await read(path)).error?.code, path).toBeOneOf([-32002, 402]);
  }

  expect(fixture.paramsOf("resources/read")).toEqual([]);
  expect((await read("REPORT.pdf")).offer.price_micros).toBe(5e6);
  expect((await read("notes/today.txt")).text).toContain("contents of");
});

test.for(ERAS)("a buyer of %s gets free completions, only for what is on sale", async (era) => {
  const { fixture, stranger, setPrice } = await openProtocolShop({ price: null });
  await setPrice("greet", "0.01");
  await setPrice("note://{id}", "0.01");
  const client = await speaking(era, stranger);
  const complete = (ref: object) =>
    client.request("completion/complete", { ref, argument: { name: "who", value: "A" } });
  const onSale = [
    { type: "ref/prompt", name: "greet" },
    { type: "ref/resource", uri: "note://{id}" },
  ];
  const hidden = [
    { type: "ref/prompt", name: "confide" },
    { type: "ref/resource", uri: "file:///admin/{name}" },
    { type: "ref/resource", uri: "file:///admin/{name}", name: "greet" },
  ];
  for (const ref of onSale) expect((await complete(ref)).result).toMatchObject({ completion: { values: ["Ada"] } });
  for (const ref of hidden) expect((await complete(ref)).error?.code).toBe(-32602);

  expect(fixture.paramsOf("completion/complete").map(({ ref }) => ref)).toEqual(onSale);
});
