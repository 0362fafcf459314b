import { test } from "vitest";
import { shortenId } from "../../ui/src/format/id";
import { paidShop } from "../credit/support";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

const ROWS = `${labelled("Buyers")} tbody tr`;
const PANE = labelled("Buyer");

test("a person's chats count as one buyer, and each leads to the one whose block it shares", async () => {
  const { tollbar, first, newChat, accountOf } = await paidShop();
  await newChat();
  const chat = await newChat();
  const [{ buyer }, { buyer: extra }] = [await accountOf(first), await accountOf(chat)];
  const app = await openWindow(tollbar);
  await app.click("Buyers", "nav");
  await app.sees("main header", /\b1 buyer\b/);
  await app.sees(`${ROWS}:first-child`, "Extra chat");

  await app.click(shortenId(extra), ROWS);
  await app.sees(PANE, `An extra chat of ${shortenId(buyer)}. It shares`);
  await app.photograph("buyers-extra-chat");
  await tollbar.run("buyer", "block", buyer);
  await app.sees(PANE, "That buyer is blocked, so this one is too.");
  await app.click("Show", PANE);
  await app.sees(`${PANE} code`, buyer);
});
