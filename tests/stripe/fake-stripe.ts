import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import Stripe from "stripe";
import { onTestFinished } from "vitest";
import { type Response, send } from "../support/http";
import type { SignedEvent } from "../support/provider";
import type { Tollbar } from "../support/tollbar";
import { Account, found, newId } from "./support/account";
import { answer } from "./support/api";
import { type Form, Refusal } from "./support/form";
import type { Endpoint, Session, StripeEvent } from "./support/objects";

export interface ApiRequest {
  /** Such as `POST /v1/refunds`. */
  route: string;
  form: Form;
  headers: IncomingHttpHeaders;
}

/** A status or an error to refuse with, or `lost`: the request is carried out, and its answer never arrives. */
type Fault = number | Refusal | "lost";

/** Stripe on loopback: its API, its checkout page and its webhooks, which go out only when a test sends them. */
export class FakeStripe extends Account {
  readonly key = newId(this.livemode ? "sk_live" : "sk_test");
  readonly requests: ApiRequest[] = [];
  url = "";
  /** The loopback origin that stands in for a public address. */
  tunnel?: string;
  private readonly server = createServer((request, response) => void this.serve(request, response));
  private readonly faults = new Map<string, Fault[]>();
  private readonly pauses = new Map<string, Promise<void>>();
  private readonly outcomes = new Map<string, { asked: string; json: string }>();
  /** Each restricted key, and the starts of the routes that it may not use. */
  private readonly restrictions = new Map<string, string[]>();
  private flushed = 0;

  static async start({ live = false } = {}): Promise<FakeStripe> {
    const stripe = new FakeStripe(live);
    await once(stripe.server.listen(0, "127.0.0.1"), "listening");
    stripe.url = stripe.pageOrigin = `http://127.0.0.1:${(stripe.server.address() as AddressInfo).port}`;
    return stripe;
  }

  /** One that closes when the current test ends. */
  static async forTest(options?: { live?: boolean }): Promise<FakeStripe> {
    const stripe = await FakeStripe.start(options);
    onTestFinished(() => stripe.close());
    return stripe;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  /** The official SDK, pointed here. */
  sdk(key = this.key): Stripe {
    return new Stripe(key, { protocol: "http", host: "127.0.0.1", port: new URL(this.url).port, telemetry: false });
  }

  /** Runs `rail add stripe` with what the owner pastes. */
  addTo(tollbar: Tollbar, pasted = this.key) {
    const args = ["--json", "rail", "add", "stripe", "--api-url", this.url, ...(this.livemode ? ["--live"] : [])];
    return tollbar.start(args, { stdin: `${pasted}\n` });
  }

  /** A restricted key that may use all routes but these. */
  restrictedKey(...deniedRoutes: string[]): string {
    const key = newId(this.livemode ? "rk_live" : "rk_test");
    this.restrictions.set(key, deniedRoutes);
    return key;
  }

  /** As Stripe does after a day. */
  forgetIdempotencyKeys(): void {
    this.outcomes.clear();
  }

  /** Makes an endpoint as the owner would in the dashboard. */
  dashboardEndpoint(url: string): Endpoint {
    return this.addEndpoint({ url, "enabled_events[0]": "*" });
  }

  sessionAt(checkoutUrl: string): Session {
    return found(this.sessions, checkoutUrl.split("/").pop());
  }

  requestsTo(route: string): ApiRequest[] {
    return this.requests.filter((request) => request.route.startsWith(route));
  }

  /** Spoils the next requests to a route, one fault each. */
  fail(route: string, ...faults: Fault[]): void {
    this.faults.set(route, faults);
  }

  /** Keeps requests to a route waiting, until the function that it gives is called. */
  pause(route: string): () => void {
    let resume = () => {};
    this.pauses.set(
      route,
      new Promise((resolve) => {
        resume = resolve;
      }),
    );
    return resume;
  }

  get endpoint(): Endpoint {
    const endpoint = this.endpoints.findLast(({ status }) => status === "enabled");
    if (!endpoint) throw new Error("Stripe has no webhook endpoint that is turned on.");
    return endpoint;
  }

  sign(event: object, { secret = this.endpoint.secret, timestamp = this.seconds } = {}): SignedEvent {
    const body = JSON.stringify(event, null, 2);
    const signature = Stripe.webhooks.generateTestHeaderString({ payload: body, secret, timestamp });
    return { body, headers: { "content-type": "application/json; charset=utf-8", "stripe-signature": signature } };
  }

  post({ body, headers }: SignedEvent): Promise<Response> {
    const { host, hostname, origin, pathname } = new URL(this.endpoint.url);
    const via = hostname === "127.0.0.1" ? origin : this.tunnel;
    if (!via) throw new Error(`No tunnel leads to ${host}.`);
    return send(via + pathname, { body, headers: { ...headers, host } });
  }

  /** Sends one event, however often it has been sent, and gives the HTTP status. */
  async deliver(event: object): Promise<number> {
    return (await this.post(this.sign(event))).status;
  }

  /** Gives the events since the last time, which `flush` will then not send. */
  takeEvents(): StripeEvent[] {
    const events = this.events.slice(this.flushed);
    this.flushed = this.events.length;
    return events;
  }

  /** Sends, in order, the new events that the endpoint asked for. Each must be acknowledged. */
  async flush(): Promise<void> {
    const { enabled_events } = this.endpoint;
    for (const event of this.takeEvents()) {
      if (!enabled_events.includes("*") && !enabled_events.includes(event.type)) continue;
      const { status, text } = await this.post(this.sign(event));
      if (status !== 200) throw new Error(`${event.type} got ${status}: ${text}`);
    }
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const json = (status: number, text: string) =>
      response.writeHead(status, { "content-type": "application/json" }).end(text);
    try {
      const { pathname, search } = new URL(`${request.url}`, this.url);
      const body = Buffer.concat(await request.toArray()).toString();
      const form = Object.fromEntries(new URLSearchParams(request.method === "GET" ? search : body));
      if (!pathname.startsWith("/v1/")) return this.checkoutPage(this.sessionAt(pathname), form, response);

      const asked = { route: `${request.method} ${pathname}`, form, headers: request.headers };
      this.requests.push(asked);
      await this.pauses.get(asked.route);
      const fault = this.faults.get(asked.route)?.shift();
      if (typeof fault === "number") throw new Refusal(fault, `The fake was told to answer ${fault}.`);
      if (fault instanceof Refusal) throw fault;
      const outcome = this.carryOut(asked);
      if (fault === "lost") request.socket.destroy();
      else json(200, outcome);
    } catch (error) {
      const { status, type, code, message } =
        error instanceof Refusal ? error : new Refusal(500, `${error}`, "api_error");
      json(status, JSON.stringify({ error: { type, code, message } }));
    }
  }

  private authorize(route: string, authorization = ""): void {
    const key = authorization.replace("Bearer ", "");
    const denied = key === this.key ? [] : this.restrictions.get(key);
    if (!denied) throw new Refusal(401, "Invalid API Key provided.");
    if (denied.some((start) => route.startsWith(start))) {
      throw new Refusal(403, "The provided key does not have the required permissions for this endpoint.");
    }
  }

  private carryOut({ route, form, headers }: ApiRequest): string {
    this.authorize(route, headers.authorization);
    const [key, asked] = [headers["idempotency-key"], JSON.stringify([route, form])];
    if (typeof key !== "string" || route.startsWith("GET")) return JSON.stringify(answer(this, route, form));
    if (key.length > 255) throw new Refusal(400, "An idempotency key can have up to 255 characters.");
    const outcome = this.outcomes.get(key) ?? { asked, json: JSON.stringify(answer(this, route, form)) };
    if (outcome.asked !== asked) throw new Refusal(400, "This key was used for another request.", "idempotency_error");
    this.outcomes.set(key, outcome);
    return outcome.json;
  }

  private checkoutPage(session: Session, { method }: Form, response: ServerResponse): void {
    if (method) {
      if (method === "card") this.pay(session);
      else this.payByBank(session);
      response.writeHead(303, { location: `${session.success_url}` }).end();
      return;
    }
    response.writeHead(200, { "content-type": "text/html" }).end(`<!doctype html><title>Checkout</title>
      <h1>Pay $${(Number(session.amount_total) / 100).toFixed(2)}</h1>
      <form method="post">
        <button name="method" value="card">Card</button> <button name="method" value="bank">Bank</button>
      </form>
      ${session.cancel_url ? `<a href="${session.cancel_url}">Back</a>` : ""}`);
  }
}
