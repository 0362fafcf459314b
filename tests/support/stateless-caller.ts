import { Caller, type CallOptions } from "./caller";
import type { Headers } from "./http";
import type { Reply } from "./reply";
import type { Stream } from "./stream";

export const STATELESS = "2026-07-28";
export const META = "io.modelcontextprotocol/";

interface Params {
  name?: string;
  uri?: string;
  _meta?: object;
}

/** Adds what revision 2026-07-28 needs to each request. Headers and `_meta` that a test gives take precedence. */
export class StatelessCaller extends Caller {
  constructor(
    { url, headers }: Caller,
    private readonly capabilities: object = {},
  ) {
    super(url, headers);
  }

  override with(headers: Headers): StatelessCaller {
    return new StatelessCaller(super.with(headers), this.capabilities);
  }

  override request(method: string, params: object = {}, options?: CallOptions): Promise<Reply> {
    return this.withHeadersFor(method, params).request(method, this.withMeta(params), options);
  }

  override stream(method: string, params: object = {}, options?: CallOptions): Promise<Stream> {
    return this.withHeadersFor(method, params).stream(method, this.withMeta(params), options);
  }

  withMeta(params: Params): object {
    const own = { [`${META}protocolVersion`]: STATELESS, [`${META}clientCapabilities`]: this.capabilities };
    return { ...params, _meta: { ...own, ...params._meta } };
  }

  private withHeadersFor(method: string, { uri, name = uri }: Params): Caller {
    const headers = { "mcp-protocol-version": STATELESS, "mcp-method": method, ...(name && { "mcp-name": name }) };
    return new Caller(this.url, { ...headers, ...this.headers });
  }
}
