import { type Headers, type Response, redirectOf, send, submit } from "../../support/http";

/** Where a request for a URL really goes, as a tunnel would send it. */
export type Route = (url: string) => { url: string; headers: Headers };

export const direct: Route = (url) => ({ url, headers: {} });

/** Sends every host name to one loopback port. */
export function via(port: number): Route {
  return (url) => {
    const { host, pathname, search } = new URL(url);
    return { url: `http://127.0.0.1:${port}${pathname}${search}`, headers: { host } };
  };
}

/** The values that a page's form starts with. */
export function fieldsOf({ text }: Response): Record<string, string> {
  const inputs = text.matchAll(/<input[^>]* name="(\w+)"(?: value="([^"]*)")?/g);
  return Object.fromEntries([...inputs].map(([, name, value = ""]) => [name, value]));
}

/** Someone with a browser, which keeps cookies. */
export class Person {
  /** How often they have been asked for consent. */
  consents = 0;
  /** The key of the last new account that they made. */
  savedKey = "";
  private readonly cookies = new Map<string, string>();

  constructor(private readonly route: Route = direct) {}

  /** Someone who has the same cookies. */
  copy(): Person {
    const other = new Person(this.route);
    for (const [name, pair] of this.cookies) other.cookies.set(name, pair);
    return other;
  }

  async visit(address: string): Promise<Response> {
    const { url, headers } = this.route(address);
    const response = this.keepCookies(await send(url, { headers: { ...headers, ...this.headers() } }));
    const next = response.headers.location;
    const isToConsentPage = next && new URL(next, address).pathname === "/oauth/authorize";
    return isToConsentPage ? this.visit(next) : Object.assign(response, { address });
  }

  async post(address: string, fields: Record<string, string>, more: Headers = {}): Promise<Response> {
    const { url, headers } = this.route(address);
    const origin = new URL(address).origin;
    return this.keepCookies(await submit(url, fields, { ...headers, ...this.headers(), origin, ...more }));
  }

  /** Opens the consent page, and sends its form with these changes. */
  async answer(address: string, changes: Record<string, string> = {}): Promise<Response> {
    const page = await this.visit(address);
    if (page.status !== 200) throw new Error(`Expected the consent page, and got ${page.status}: ${page.text}`);
    this.consents++;
    const fields = fieldsOf(page);
    if (fields.new_key && !changes.key) this.savedKey = fields.new_key;
    return this.post(Reflect.get(page, "address"), { ...fields, action: "allow", ...changes });
  }

  /** Gives the URL that the browser is sent back to. */
  async allow(address: string, changes?: Record<string, string>): Promise<URL> {
    return new URL(redirectOf(await this.answer(address, changes)));
  }

  private headers(): Headers {
    return { accept: "text/html", cookie: [...this.cookies.values()].join("; ") };
  }

  private keepCookies(response: Response): Response {
    for (const line of response.headers["set-cookie"] ?? []) {
      const [pair = ""] = line.split(";");
      this.cookies.set(pair.split("=")[0] ?? "", pair);
    }
    return response;
  }
}
