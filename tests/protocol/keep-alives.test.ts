import { expect, test } from "vitest";
import { speedUp } from "../support/clock";
import { PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { openProtocolShop } from "./shop";

test.for([
  ["takes a stream", "application/json, text/event-stream", /^(:.*\n\n){2}/],
  ["takes only JSON", "application/json", /^ {2}/],
] as const)(
  "a long call sends keep-alives to a caller that %s, and then its result",
  async ([, accept, twoKeepAlives]) => {
    const tollbar = Tollbar.forTest();
    speedUp(tollbar, 30);
    const { fixture, newBuyer } = await openProtocolShop({ tollbar, flags: ["--timeout", "3600"] });
    const stream = await (await newBuyer())
      .with({ accept })
      .stream("tools/call", { name: "echo", arguments: { held: true } });
    await until("two keep-alives arrive", () => twoKeepAlives.test(stream.text));
    fixture.release();

    expect(await stream.ended()).toMatchObject({ status: 200, said: "hello", receipt: { charged_micros: PRICE } });
  },
);
