import { expect, test } from "vitest";
import type { BuyerReport } from "../../ui/src/api/generated";
import { Clock } from "../support/clock";
import { Provider } from "../support/provider";
import { openShop, PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { booksOf, sum } from "./books";

/** Its clock only moves forward, so the tests' dates are far ahead. */
async function openDatedShop() {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const goTo = (time: string) => clock.advance(Math.ceil((Date.parse(time) - clock.now().getTime()) / 1000));
  return { ...(await openShop({ tollbar })), ...booksOf(tollbar), clock, goTo };
}

test.for([
  { zone: "America/New_York", day: "2047-03-10", offsets: ["-05:00", "-04:00"], hours: 23 },
  { zone: "America/St_Johns", day: "2047-11-03", offsets: ["-02:30", "-03:30"], hours: 25 },
  { zone: "Asia/Kolkata", day: "2047-06-15", offsets: ["+05:30", "+05:30"], hours: 24 },
  { zone: "Asia/Kathmandu", day: "2047-06-15", offsets: ["+05:45", "+05:45"], hours: 24 },
  { zone: "Pacific/Chatham", day: "2047-04-07", offsets: ["+13:45", "+12:45"], hours: 25 },
])("$day in $zone has $hours hours, and just its own calls", async ({ zone, day, offsets, hours }) => {
  const { tollbar, newBuyer, goTo, report, json } = await openDatedShop();
  const buyer = await newBuyer();
  const [start, end] = [Date.parse(`${day}T00:00${offsets[0]}`), Date.parse(`${day}T24:00${offsets[1]}`)];
  for (const at of [start - 300_000, start, end - 300_000, end]) {
    goTo(new Date(at).toISOString());
    await buyer.call("echo");
  }
  const range = ["--from", day, "--to", day, "--time-zone", zone];
  const { total, buckets } = await report(...range);

  expect(total.paid_calls).toBe(2);
  expect(buckets.map(({ figures }) => figures.paid_calls)).toEqual([1, ...Array(hours - 2).fill(0), 1]);
  expect((await json("calls", ...range)).map(({ time }) => `${time}`.replace(/:\d\d:[\d.]+/, ""))).toEqual([
    `${day}T23${offsets[1]}`,
    `${day}T00${offsets[0]}`,
  ]);
  expect(await tollbar.json("calls", ...range, "--buyer", buyer.issued.buyer)).toHaveLength(2);
  expect((await tollbar.json<BuyerReport>("earnings", "--by", "buyer", ...range)).buyers[0]?.paid_calls).toBe(2);
  expect((await report("--days", "2", "--time-zone", zone)).buckets).toMatchObject([
    { from: day, figures: { paid_calls: 2 } },
    { figures: { paid_calls: 1 } },
  ]);
});

test("a statement follows this computer's months, and carries unspent credit from one to the next", async () => {
  const { tollbar, clock, newProspect, goTo, report, json } = await openDatedShop();
  tollbar.env.TZ = "Asia/Kathmandu";
  await tollbar.restart();
  const provider = await Provider.connect(tollbar);
  goTo("2048-01-31T23:55+05:45");
  const customer = await newProspect();
  await provider.report(await provider.collect(customer.paymentUrl, "5"), clock.now());
  await customer.call("echo");
  goTo("2048-03-01T00:00+05:45");
  await customer.call("echo");
  const totals = async (...flags: string[]) =>
    (await json("statement", ...flags)).filter(({ line }) => line === "total");

  const [first, second] = [5_000_000 - PRICE, 5_000_000 - 2 * PRICE];
  const march = {
    from: "2048-03-01",
    earned_micros: PRICE,
    unspent_at_start_micros: first,
    unspent_at_end_micros: second,
  };
  expect(await totals()).toMatchObject([
    { to: "2048-01-31", received_micros: 5_000_000, unspent_at_start_micros: 0, unspent_at_end_micros: first },
    { from: "2048-02-01", to: "2048-02-29", paid_calls: 0, unspent_at_start_micros: first },
    march,
  ]);
  expect(await totals("--month", "2048-03")).toMatchObject([march]);
  expect(await json("payments", "--month", "2048-02")).toEqual([]);
  for (const [from, step] of Object.entries({ "2048-01-01": "day", "2047-06-01": "week", "2040-01-01": "month" })) {
    const chart = await report("--from", from);
    expect([chart.step, sum(chart.buckets, ({ figures }) => figures.earned_micros)]).toEqual([step, 2 * PRICE]);
  }
  for (const range of [
    ["--to", "2001-01-01"],
    ["--from", "2099-01-01"],
  ]) {
    expect([await json("calls", ...range), (await report(...range)).total.paid_calls]).toEqual([[], 0]);
  }
});

test.for([
  ["--from 01/02/2027", "Write it as 2027-01-31"],
  ["--to 2027-02-30", "is not a date"],
  ["--from 2027-02-02 --to 2027-02-01", "Swap"],
  ["--days 0", "1 to 3660"],
  ["--month 2027-13", "2027-13"],
  ["--days 7 --time-zone Mars/Olympus", "Europe/Berlin"],
] as const)("the range %s is refused with its cause", async ([flags, cause]) => {
  const tollbar = Tollbar.forTest();

  for (const command of ["earnings", "calls", "export statement"]) {
    expect(await tollbar.refusal(...`${command} ${flags}`.split(" ")), command).toContain(cause);
  }
});
