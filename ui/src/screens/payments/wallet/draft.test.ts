import { expect, test } from "vitest";
import type { WalletOptions } from "../../../api/generated";
import { draftOf, inputOf, OTHER } from "./draft";

const OPTIONS: WalletOptions = {
  networks: [{ id: "eip155:1", name: "First", rpc_url: "https://node.example" }],
  facilitators: [
    { name: "Keyless", url: "https://keyless.example", needs_coinbase_key: false },
    { name: "Keyed", url: "https://keyed.example", needs_coinbase_key: true },
  ],
};

test("an address alone makes a whole set-up, which is not listed", () => {
  expect(inputOf("live", { ...draftOf(undefined, OPTIONS), address: "0xabc" }, OPTIONS)).toEqual({
    mode: "live",
    network: "eip155:1",
    pay_to: "0xabc",
    facilitator: "https://keyless.example",
    rpc_url: null,
    coinbase_key: null,
    bazaar: false,
  });
});

test("a typed key goes only to the facilitator that needs it", () => {
  const keyFor = (preset: string) =>
    inputOf("live", { ...draftOf(undefined, OPTIONS), coinbaseKey: "id secret", preset }, OPTIONS).coinbase_key;
  expect(["https://keyed.example", "https://keyless.example", OTHER].map(keyFor)).toEqual(["id secret", null, null]);
});
