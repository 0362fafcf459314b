import { Person } from "../../sign-in/support/person";
import { AS_JSON } from "../../stripe/support/pages";
import { type Headers, type Response, redirectOf } from "../../support/http";

/** A person who sends the pages' forms without opening them, and asks for JSON. */
export class Visitor extends Person {
  override post(url: string, form: Record<string, string>, headers: Headers = {}): Promise<Response> {
    return super.post(url, form, { ...AS_JSON, ...headers });
  }

  /** Pays $5 in play money, and gives the address that it came back to. */
  async pay(url: string): Promise<string> {
    const checkout = redirectOf(await this.post(url, { rail: "test", amount: "5" }));
    return redirectOf(await this.post(checkout, {}));
  }
}
