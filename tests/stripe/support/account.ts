import { randomBytes } from "node:crypto";
import { array, type Form, integer, invalid, metadata, onlyKnown, Refusal, required } from "./form";
import type { Charge, Dispute, Endpoint, Movement, Refund, Session, StripeEvent } from "./objects";

export const DISPUTE_FEE_CENTS = 1500;
const SESSION_FIELDS =
  "mode line_items metadata payment_intent_data success_url cancel_url expires_at adaptive_pricing managed_payments";

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString("hex")}`;
}

export function found<T extends { id: string }>(objects: T[], id: string | undefined): T {
  const object = objects.find((object) => object.id === id);
  if (!object) throw new Refusal(404, `No such object: '${id}'`);
  return object;
}

/** One mode of one Stripe account: its objects, oldest first, and what can happen to them. Amounts are in cents. */
export class Account {
  readonly sessions: Session[] = [];
  readonly charges: Charge[] = [];
  readonly movements: Movement[] = [];
  readonly refunds: Refund[] = [];
  readonly disputes: Dispute[] = [];
  readonly endpoints: Endpoint[] = [];
  readonly events: StripeEvent[] = [];
  now = () => new Date();
  /** Where checkouts' pages are. */
  pageOrigin = "";
  /** The least that a checkout can be for, which is higher for a seller who is paid in another currency. */
  minimum = { cents: 50, words: "50 cents" };
  private readonly chargeMetadata = new Map<string, Form>();

  constructor(readonly livemode: boolean) {}

  get seconds(): number {
    return Math.floor(this.now().getTime() / 1000);
  }

  openSession(form: Form): Session {
    onlyKnown(form, SESSION_FIELDS.split(" "));
    const price = "line_items[0][price_data]";
    for (const name of ["mode", `${price}[product_data][name]`]) required(form, name);
    const cents =
      integer(form, `${price}[unit_amount]`, 0, 99_999_999) * integer(form, "line_items[0][quantity]", 1, 999);
    if (cents < this.minimum.cents) {
      throw invalid(
        "amount_too_small",
        `The Checkout Session's total amount must convert to at least ${this.minimum.words}.`,
      );
    }
    const base = this.create(this.livemode ? "cs_live" : "cs_test", "checkout.session");
    const [soonest, latest] = [base.created + 30 * 60, base.created + 24 * 60 * 60];
    this.chargeMetadata.set(base.id, metadata(form, "payment_intent_data[metadata]"));
    return kept(this.sessions, {
      ...base,
      livemode: this.livemode,
      status: "open",
      payment_status: "unpaid",
      amount_total: cents,
      currency: required(form, `${price}[currency]`),
      metadata: metadata(form, "metadata"),
      payment_intent: null,
      success_url: required(form, "success_url"),
      cancel_url: form.cancel_url ?? null,
      url: `${this.pageOrigin}/c/pay/${base.id}`,
      expires_at: form.expires_at ? integer(form, "expires_at", soonest, latest) : latest,
    });
  }

  /** The buyer pays by card. Gives the event that says so. */
  pay(session: Session, { feeIsKnown = true } = {}): StripeEvent {
    this.complete(session);
    this.charge(session);
    if (feeIsKnown) this.takeFee(session);
    return this.emit("checkout.session.completed", session);
  }

  /** The buyer pays by a method that takes days, until `clear` or `bounce`. */
  payByBank(session: Session): StripeEvent {
    this.complete(session);
    return this.emit("checkout.session.completed", session);
  }

  clear(session: Session): StripeEvent {
    this.charge(session);
    this.takeFee(session);
    return this.emit("checkout.session.async_payment_succeeded", session);
  }

  bounce(session: Session): StripeEvent {
    return this.emit("checkout.session.async_payment_failed", session);
  }

  expire(session: Session): StripeEvent {
    return this.emit("checkout.session.expired", Object.assign(session, { status: "expired", url: null }));
  }

  /** 2.9% and 30 cents. */
  takeFee(session: Session): StripeEvent {
    const charge = this.chargeOf(session.payment_intent);
    charge.balance_transaction = this.move(charge.amount, Math.round(charge.amount * 0.029) + 30, charge).id;
    return this.emit("charge.updated", charge);
  }

  /** A payment in the seller's other business. */
  sellSomethingElse(): Session {
    const session = this.openSession({
      mode: "payment",
      "line_items[0][quantity]": "1",
      "line_items[0][price_data][currency]": "usd",
      "line_items[0][price_data][unit_amount]": "2000",
      "line_items[0][price_data][product_data][name]": "T-shirt",
      "metadata[order]": "17",
      success_url: `${this.pageOrigin}/thanks`,
    });
    this.pay(session);
    return session;
  }

  refund({ payment_intent }: Pick<Session, "payment_intent">, cents?: number): Refund {
    const charge = this.chargeOf(payment_intent);
    const left = charge.amount - charge.amount_refunded;
    const amount = cents ?? left;
    const isBarred = (dispute: Dispute) => dispute.payment_intent === payment_intent && !dispute.is_charge_refundable;
    if (this.disputes.some(isBarred)) throw invalid("charge_disputed", `Charge ${charge.id} has been charged back.`);
    if (left === 0) throw invalid("charge_already_refunded", `Charge ${charge.id} has already been refunded.`);
    if (amount < 1 || amount > left) throw new Refusal(400, "Refund amount is greater than unrefunded amount.");
    const refund = kept(this.refunds, {
      ...this.create("re", "refund"),
      ...about(charge),
      amount,
      status: "succeeded",
    });
    this.countRefunded(charge, amount);
    this.emit("refund.created", refund);
    this.emit("charge.refunded", charge);
    return refund;
  }

  failRefund(refund: Refund): StripeEvent {
    this.countRefunded(this.chargeOf(refund.payment_intent), -refund.amount);
    return this.emit("refund.failed", Object.assign(refund, { status: "failed" }));
  }

  dispute(session: Session): Dispute {
    const charge = this.chargeOf(session.payment_intent);
    const dispute = kept(this.disputes, {
      ...this.create("du", "dispute"),
      ...about(charge),
      status: "needs_response",
      is_charge_refundable: false,
      balance_transactions: [this.move(-charge.amount, DISPUTE_FEE_CENTS, charge)],
    });
    this.emit("charge.dispute.created", dispute);
    this.emit("charge.dispute.funds_withdrawn", dispute);
    return dispute;
  }

  /** The payer's bank asks about a payment. No money moves, and the seller can still refund it. */
  inquire(session: Session): Dispute {
    const inquiry = kept(this.disputes, {
      ...this.create("du", "dispute"),
      ...about(this.chargeOf(session.payment_intent)),
      status: "warning_needs_response",
      is_charge_refundable: true,
      balance_transactions: [],
    });
    this.emit("charge.dispute.created", inquiry);
    return inquiry;
  }

  /** An inquiry becomes a chargeback. */
  escalate(inquiry: Dispute): StripeEvent {
    inquiry.status = "needs_response";
    inquiry.is_charge_refundable = false;
    inquiry.balance_transactions.push(this.move(-inquiry.amount, DISPUTE_FEE_CENTS, inquiry));
    return this.emit("charge.dispute.updated", inquiry);
  }

  closeDispute(dispute: Dispute, status: "won" | "lost" | "warning_closed"): StripeEvent {
    dispute.status = status;
    dispute.is_charge_refundable = status !== "lost";
    if (status === "won") {
      dispute.balance_transactions.push(this.move(dispute.amount, 0, dispute));
      this.emit("charge.dispute.funds_reinstated", dispute);
    }
    return this.emit("charge.dispute.closed", dispute);
  }

  addEndpoint(form: Form): Endpoint {
    onlyKnown(form, ["url", "enabled_events", "api_version", "description"]);
    required(form, "enabled_events[0]");
    return kept(this.endpoints, {
      ...this.create("we", "webhook_endpoint"),
      livemode: this.livemode,
      url: required(form, "url"),
      status: "enabled",
      enabled_events: array(form, "enabled_events"),
      api_version: form.api_version ?? null,
      description: form.description ?? null,
      secret: newId("whsec"),
    });
  }

  changeEndpoint(endpoint: Endpoint, form: Form): Endpoint {
    onlyKnown(form, ["url", "disabled"]);
    endpoint.url = form.url ?? endpoint.url;
    if (form.disabled) endpoint.status = form.disabled === "true" ? "disabled" : "enabled";
    return endpoint;
  }

  deleteEndpoint(endpoint: Endpoint): object {
    this.endpoints.splice(this.endpoints.indexOf(endpoint), 1);
    return { id: endpoint.id, object: endpoint.object, deleted: true };
  }

  protected chargeOf(paymentIntent: string | null): Charge {
    return found(this.charges, paymentIntent?.replace("pi_", "ch_"));
  }

  private complete(session: Session): void {
    if (session.status !== "open") throw new Refusal(400, `This checkout is ${session.status}.`);
    Object.assign(session, { status: "complete", url: null, payment_intent: newId("pi") });
  }

  private charge(session: Session): void {
    session.payment_status = "paid";
    this.charges.push({
      ...this.create("ch", "charge"),
      id: `${session.payment_intent}`.replace("pi_", "ch_"),
      payment_intent: `${session.payment_intent}`,
      amount: Number(session.amount_total),
      currency: `${session.currency}`,
      amount_refunded: 0,
      refunded: false,
      metadata: this.chargeMetadata.get(session.id) ?? {},
      balance_transaction: null,
    });
  }

  private countRefunded(charge: Charge, cents: number): void {
    charge.amount_refunded += cents;
    charge.refunded = charge.amount_refunded === charge.amount;
  }

  private move(amount: number, fee: number, { currency }: { currency: string }): Movement {
    const base = this.create("txn", "balance_transaction");
    return kept(this.movements, { ...base, amount, fee, net: amount - fee, currency });
  }

  private emit(type: StripeEvent["type"], object: object): StripeEvent {
    const data = { object: structuredClone(object) };
    return kept(this.events, { ...this.create("evt", "event"), type, livemode: this.livemode, data });
  }

  private create<const Kind>(prefix: string, object: Kind) {
    return { id: newId(prefix), object, created: this.seconds };
  }
}

function about({ payment_intent, amount, currency }: Charge) {
  return { payment_intent, amount, currency };
}

function kept<T>(objects: T[], object: NoInfer<T>): T {
  objects.push(object);
  return object;
}
