import { expect, test } from "vitest";
import { SDKS, stdioCommand } from "../real-servers/sdk-servers";
import { customersOf } from "../support/shop";
import { Tollbar } from "../support/tollbar";

const [CHEAP, DEAR] = [10_000, 50_000];
const NUMBERS = [
  ...["2", "10", "11", "99", "2.0", "1e1", "11e0", "0.11e2", "110e-1", "-0", "-11", "10.5", "1e400", "1e-400"],
  ...["10.00000000000000000001", "10.99999999999999999999", "18446744073709551618", "4294967298"],
  ...['"99"', '" 99"', '"9_9"', '"0x63"', '"٩٩"', "true", "null", "[99]", '{"a":99}', "099", "+99", "NaN", "Infinity"],
];
const SECOND_KEYS = ["a", "\\u0061", "A", "a ", "a\\u0000", "\\ufeffa", "ａ", "a\\ud800", "__proto__"];

const call = (params: string, rest = "") =>
  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{${params}}${rest}}`;
const adding = (members: string) => `"name":"add","arguments":{${members},"b":0}`;
const [CHEAPLY, DEARLY] = [adding('"a":2'), adding('"a":99')];

/** Requests that two readers of JSON could take in two ways. `add` answers with the `a` that the server read. */
const REQUESTS = [
  ...NUMBERS.map((number) => call(adding(`"a":${number}`))),
  ...SECOND_KEYS.flatMap((key) =>
    [`"a":2,"${key}":99`, `"${key}":99,"a":2`, `"${key}":99`].map(adding).map((it) => call(it)),
  ),
  ...["arguments", "\\u0061rguments", "Arguments", "argument\\u017f"].flatMap((key) => [
    call(`${CHEAPLY},"${key}":{"a":99,"b":0}`),
    call(`"${key}":{"a":99,"b":0},${CHEAPLY}`),
  ]),
  ...["name", "n\\u0061me", "Name"].flatMap((key) => [
    call(`${CHEAPLY},"${key}":"greet"`),
    call(`"${key}":"greet",${CHEAPLY}`),
  ]),
  ...["params", "p\\u0061rams", "Params"].map((key) => call(CHEAPLY, `,"${key}":{${DEARLY}}`)),
  ...["\n", "\r", "\r\n", "\u2028", "\u0085", "\0"].flatMap((gap) => [
    call(CHEAPLY) + gap + call(DEARLY),
    call(`${CHEAPLY},"_meta":{"x":${gap}${call(DEARLY)}${gap}}`),
    call(`${CHEAPLY},"_meta":{"x":"${gap}"}`),
  ]),
  call(adding('"a":2,"__proto__":{"a":99}')),
  call(adding('"a":2/*,"a":99*/')),
  `[${call(CHEAPLY)},${call(DEARLY)}]`,
  `\ufeff${call(DEARLY)}`,
];

test.for(Object.values(SDKS))("a server on $name runs the tool and the arguments that were priced", async (sdk) => {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  await tollbar.run("server", "add", "sums", "--", ...stdioCommand(sdk));
  await tollbar.run("price", "set", "sums", "add", "0.01");
  await tollbar.run("price", "set", "sums", "add", "0.05", "--when", "a > 10");
  const buyer = await customersOf(tollbar, "sums").newBuyer("100");

  const charges: number[] = [];
  for (const request of REQUESTS) {
    const { said, receipt, result } = await buyer.post(request);
    if (!result || result.isError) {
      expect.soft(receipt, request).toBeUndefined();
      continue;
    }
    expect.soft(said, request).toMatch(/^-?\d/);
    expect
      .soft(receipt?.charged_micros, `${request} ran as ${said}`)
      .toBeGreaterThanOrEqual(Number(said) > 10 ? DEAR : CHEAP);
    charges.push(receipt?.charged_micros ?? 0);
  }
  expect(new Set(charges)).toEqual(new Set([CHEAP, DEAR]));
  expect((await tollbar.earnings()).paid_calls).toBe(charges.length);
});
