import { Person } from "../sign-in/support/person";
import { AS_JSON, bearer, read } from "../stripe/support/pages";
import type { Caller } from "../support/caller";
import { type Response, redirectOf, submit } from "../support/http";
import { Provider, type ProviderEvent } from "../support/provider";
import { openShop } from "../support/shop";

export const DOLLAR = 1_000_000;

/** A person who pays on the custom rail. */
export class Payer extends Person {
  private returnUrl = "";

  constructor(private readonly provider: Provider) {
    super();
  }

  async pay(paymentUrl: string, amount = "5"): Promise<ProviderEvent> {
    const query = new URL(redirectOf(await this.post(paymentUrl, { rail: "custom", amount }))).searchParams;
    this.returnUrl = `${query.get("return_url")}`;
    const reference = `${query.get("reference")}`;
    const data = {
      payment_id: crypto.randomUUID(),
      reference,
      amount_micros: Number(amount) * DOLLAR,
      currency: "USD",
    };
    const payment = { type: "payment.succeeded", data };
    await this.provider.report(payment);
    return payment;
  }

  useCredit(paymentUrl: string): Promise<Response> {
    return this.post(paymentUrl, { action: "use_credit" });
  }

  async recoveryCode(): Promise<string> {
    return `${/tb_recovery_[\w-]+/.exec((await this.visit(this.returnUrl)).text)}`;
  }
}

/** A person has paid $5 in a first chat. */
export async function paidShop() {
  const shop = await openShop();
  const provider = await Provider.connect(shop.tollbar);
  const [person, first] = [new Payer(provider), await shop.newProspect()];
  const payment = await person.pay(first.paymentUrl);
  const accountUrl = `${shop.tollbar.origin}/account`;

  /** A later chat, in which the person has used some of their credit. */
  async function newChat() {
    const chat = await shop.newProspect();
    await person.useCredit(chat.paymentUrl);
    return chat;
  }

  const accountOf = ({ key }: { key: string }) => read(accountUrl, bearer(key));
  const balances = (...chats: { key: string }[]): Promise<number[]> =>
    Promise.all(chats.map(async (chat) => (await accountOf(chat)).balance_micros));

  async function recover(code: string): Promise<Caller & { key: string }> {
    const { key } = JSON.parse((await submit(accountUrl, { action: "recover", code }, AS_JSON)).text);
    return Object.assign(shop.stranger.withKey(key), { key });
  }

  return { ...shop, provider, person, first, payment, accountUrl, newChat, accountOf, balances, recover };
}
