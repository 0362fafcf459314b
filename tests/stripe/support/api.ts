// The part of Stripe's API that Tollbar uses.

import { type Account, found } from "./account";
import { array, type Form, integer, onlyKnown, Refusal, required } from "./form";
import type { Endpoint, Session } from "./objects";

const EVENTS_KEPT_SECONDS = 30 * 24 * 60 * 60;
const FEE = "payment_intent.latest_charge.balance_transaction";

export function answer(account: Account, route: string, form: Form): object {
  const id = route.match(/\/((?:cs|we)_\w+)$/)?.[1];
  switch (id ? route.replace(id, "ID") : route) {
    case "POST /v1/checkout/sessions":
      return account.openSession(form);
    case "GET /v1/checkout/sessions":
      return page(account.sessions, form);
    case "GET /v1/checkout/sessions/ID":
      return expanded(account, found(account.sessions, id), form);
    case "POST /v1/refunds": {
      onlyKnown(form, ["payment_intent", "amount"]);
      const cents = form.amount ? integer(form, "amount", 1, 99_999_999) : undefined;
      return account.refund({ payment_intent: required(form, "payment_intent") }, cents);
    }
    case "GET /v1/refunds": {
      const { payment_intent, ...rest } = form;
      const own = account.refunds.filter((refund) => !payment_intent || refund.payment_intent === payment_intent);
      return page(own, rest);
    }
    case "GET /v1/disputes":
      return page(account.disputes, form);
    case "GET /v1/events": {
      const types = array(form, "types");
      if (types.length > 20) throw new Refusal(400, "You can give up to 20 types.");
      const recent = account.events.filter(({ created }) => created > account.seconds - EVENTS_KEPT_SECONDS);
      const wanted = recent.filter(({ type }) => types.length === 0 || types.includes(type));
      return page(wanted, form, "types");
    }
    case "GET /v1/charges":
      return page(account.charges, form);
    case "GET /v1/payment_intents": {
      const intents = account.charges.map(({ payment_intent, created }) => ({ id: payment_intent, created }));
      return page(intents, form);
    }
    case "GET /v1/balance_transactions":
      return page(account.movements, form);
    case "GET /v1/webhook_endpoints":
      return page(account.endpoints.map(withoutSecret), form);
    case "DELETE /v1/webhook_endpoints/ID":
      return account.deleteEndpoint(found(account.endpoints, id));
    case "POST /v1/webhook_endpoints":
      return account.addEndpoint(form);
    case "POST /v1/webhook_endpoints/ID":
      return withoutSecret(account.changeEndpoint(found(account.endpoints, id), form));
    default:
      throw new Refusal(404, `Unrecognized request URL (${route}).`);
  }
}

/** Newest first. */
function page(objects: { id: string; created: number }[], form: Form, ...filters: string[]): object {
  onlyKnown(form, ["limit", "starting_after", "created", ...filters]);
  const all = objects.filter(({ created }) => created >= Number(form["created[gte]"] ?? 0)).reverse();
  const start = form.starting_after ? all.indexOf(found(all, form.starting_after)) + 1 : 0;
  const end = start + (form.limit ? integer(form, "limit", 1, 100) : 10);
  return { object: "list", data: all.slice(start, end), has_more: end < all.length };
}

function expanded(account: Account, session: Session, form: Form): object {
  onlyKnown(form, ["expand"]);
  const paths = array(form, "expand");
  if (paths.some((path) => path !== FEE)) throw new Refusal(400, `This property cannot be expanded (${paths}).`);
  const charge = account.charges.find(({ payment_intent }) => payment_intent === session.payment_intent);
  if (paths.length === 0 || !charge) return session;
  const balance_transaction = account.movements.find(({ id }) => id === charge.balance_transaction) ?? null;
  const latest_charge = { ...charge, balance_transaction };
  return { ...session, payment_intent: { id: session.payment_intent, object: "payment_intent", latest_charge } };
}

function withoutSecret(endpoint: Endpoint) {
  return { ...endpoint, secret: undefined };
}
