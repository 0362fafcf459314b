import { expect, test } from "vitest";
import type { WalletOptions } from "../../../api/generated";
import { draftOf, inputOf, OTHER } from "./draft";

const OPTIONS: WalletOptions = {
  networks: [{ id: "eip155:1", name: "First", rpc_url: "https://node.example" }],
  facilitators: [
    { name: "Keyless", url: "https://keyless.example", needs_coinbase_key: false, takes_payai_key: true },
    { name: "Keyed", url: "https://keyed.example", needs_coinbase_key: true, takes_payai_key: false },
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

test("a typed key goes only to the facilitator that it was typed for", () => {
  const keysSent = (typedFor: string, preset: string) => {
    const draft = { ...draftOf(undefined, OPTIONS), key: { text: "id secret", typedFor }, preset };
    const { coinbase_key, payai_key } = inputOf("live", draft, OPTIONS);
    return [coinbase_key, payai_key];
  };
  const [keyless, keyed] = ["https://keyless.example", "https://keyed.example"];
  expect(keysSent(keyed, keyed)).toEqual(["id secret", undefined]);
  expect(keysSent(keyless, keyless)).toEqual([null, "id secret"]);
  expect(keysSent(keyed, keyless)).toEqual([null, undefined]);
  expect(keysSent(keyless, keyed)).toEqual([null, undefined]);
  expect(keysSent(keyed, OTHER)).toEqual([null, undefined]);
});
