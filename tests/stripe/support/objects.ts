// The fields of Stripe's objects that the fake keeps. Their names are checked against the official SDK's types.

import type Stripe from "stripe";

type Common = "id" | "object" | "created";
type Money = "amount" | "currency";

export type Session = Pick<
  Stripe.Checkout.Session,
  | Common
  | "livemode"
  | "status"
  | "payment_status"
  | "amount_total"
  | "currency"
  | "metadata"
  | "success_url"
  | "cancel_url"
  | "url"
  | "expires_at"
> & { payment_intent: string | null };

export type Movement = Pick<Stripe.BalanceTransaction, Common | Money | "fee" | "net">;

export type Charge = Pick<Stripe.Charge, Common | Money | "amount_refunded" | "refunded" | "metadata"> & {
  payment_intent: string;
  balance_transaction: string | null;
};

export type Refund = Pick<Stripe.Refund, Common | Money | "status"> & { payment_intent: string };

export type Dispute = Pick<Stripe.Dispute, Common | Money | "status" | "is_charge_refundable"> & {
  payment_intent: string;
  balance_transactions: Movement[];
};

export type Endpoint = Pick<
  Stripe.WebhookEndpoint,
  Common | "url" | "status" | "enabled_events" | "api_version" | "description" | "livemode"
> & { secret: string };

export type StripeEvent = Pick<Stripe.Event, Common | "type" | "livemode"> & { data: { object: object } };
