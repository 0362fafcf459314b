import { createHash, randomBytes } from "node:crypto";
import { Caller } from "../../support/caller";
import { payWithPlayMoney } from "../../support/checkout";
import { type Headers, type Response, send, submit } from "../../support/http";
import { direct, Person, type Route } from "./person";

/** Nothing listens there: tests read the redirect, and do not follow it. */
export const CALLBACK = "https://app.example/callback";

type Changes = Record<string, string | undefined>;

export interface Tokens {
  access_token: string;
  refresh_token: string;
  expires_in: number;
}

export interface Metadata {
  issuer: string;
  authorization_endpoint: string;
  token_endpoint: string;
  registration_endpoint: string;
  revocation_endpoint: string;
}

export function jsonOf<T>({ status, text }: Response): T {
  if (status !== 200 && status !== 201) throw new Error(`Expected JSON, and got ${status}: ${text}`);
  return JSON.parse(text);
}

/** As in `400 invalid_grant`. */
export const errorOf = ({ status, text }: Response) => `${status} ${JSON.parse(text).error}`;

function defined(values: Changes): Record<string, string> {
  return JSON.parse(JSON.stringify(values));
}

/** An OAuth client that takes each step by hand, so that a test can change any part of one. */
export class App {
  clientId = "";
  redirectUri = CALLBACK;
  private readonly verifier = randomBytes(32).toString("base64url");

  private constructor(
    readonly resource: string,
    readonly metadata: Metadata,
    private readonly route: Route,
  ) {}

  /** Finds the authorization server from a 401, and registers there. */
  static async at(resource: string, route = direct): Promise<App> {
    const get = (address: string) => send(route(address).url, { headers: route(address).headers });
    const challenge = (await get(resource)).headers["www-authenticate"];
    const described = await get(challenge?.match(/resource_metadata="(.*?)"/)?.[1] ?? "");
    const issuer = new URL(jsonOf<{ authorization_servers: [string] }>(described).authorization_servers[0]);
    const metadata = await get(`${issuer.origin}/.well-known/oauth-authorization-server${issuer.pathname}`);
    const app = new App(resource, jsonOf(metadata), route);
    const registered = await app.register({ client_name: "Notes", redirect_uris: [CALLBACK] });
    app.clientId = jsonOf<{ client_id: string }>(registered).client_id;
    return app;
  }

  register(client: object, more: Headers = {}): Promise<Response> {
    const { url, headers } = this.route(this.metadata.registration_endpoint);
    const body = JSON.stringify(client);
    return send(url, { body, headers: { ...headers, "content-type": "application/json", ...more } });
  }

  consentUrl(changes: Changes = {}): string {
    const query = defined({
      response_type: "code",
      client_id: this.clientId,
      redirect_uri: this.redirectUri,
      code_challenge: createHash("sha256").update(this.verifier).digest("base64url"),
      code_challenge_method: "S256",
      resource: this.resource,
      state: "a b&c",
      ...changes,
    });
    return `${this.metadata.authorization_endpoint}?${new URLSearchParams(query)}`;
  }

  /** `form` changes what the person sends. */
  async code(person = new Person(this.route), form?: Record<string, string>): Promise<string> {
    return (await person.allow(this.consentUrl(), form)).searchParams.get("code") ?? "";
  }

  exchange(code: string, changes: Changes = {}): Promise<Response> {
    const proof = { code, code_verifier: this.verifier, redirect_uri: this.redirectUri, resource: this.resource };
    return this.post(this.metadata.token_endpoint, { grant_type: "authorization_code", ...proof, ...changes });
  }

  refresh({ refresh_token }: Tokens, changes: Changes = {}): Promise<Response> {
    const form = { grant_type: "refresh_token", refresh_token, resource: this.resource, ...changes };
    return this.post(this.metadata.token_endpoint, form);
  }

  async refreshed(tokens: Tokens): Promise<Tokens> {
    return jsonOf(await this.refresh(tokens));
  }

  revoke(token: string, changes: Changes = {}): Promise<Response> {
    return this.post(this.metadata.revocation_endpoint, { token, ...changes });
  }

  async signIn(person?: Person, form?: Record<string, string>): Promise<Tokens> {
    return jsonOf(await this.exchange(await this.code(person, form)));
  }

  /** Signs in, and pays $5 at the first offer. */
  async signInAndPay(person?: Person): Promise<Tokens> {
    const tokens = await this.signIn(person);
    await payWithPlayMoney((await this.caller(tokens).call("echo")).offer.payment_url);
    return tokens;
  }

  caller({ access_token }: Pick<Tokens, "access_token">, address = this.resource): Caller {
    const { url, headers } = this.route(address);
    return new Caller(url, headers).withKey(access_token);
  }

  /** The status of a call that costs nothing. */
  async statusWith(tokens: Tokens): Promise<number> {
    return (await this.caller(tokens).request("tools/list")).status;
  }

  private post(address: string, form: Changes): Promise<Response> {
    const { url, headers } = this.route(address);
    return submit(url, defined({ client_id: this.clientId, ...form }), headers);
  }
}
