import { Caller, type CallOptions } from "./caller";
import { Reply } from "./reply";
import type { Stream } from "./stream";
import { until } from "./until";

/** Speaks the HTTP+SSE transport of 2024-11-05. Like some clients, it sends its key only to open the stream. */
export class OldSseCaller extends Caller {
  private lastId = 0;

  private constructor(
    url: string,
    readonly events: Stream,
  ) {
    super(url);
  }

  static async connect(caller: Caller, capabilities?: object): Promise<OldSseCaller> {
    const events = await caller.at(`${caller.url}/sse`).listen();
    const path = await until("the stream names its endpoint", () => events.text.match(/^data: (\/.*)\n/m)?.[1]);
    const connected = new OldSseCaller(new URL(path, caller.url).href, events);
    await connected.initialize("2024-11-05", capabilities);
    await connected.notify("notifications/initialized");
    return connected;
  }

  /** Gives the reply that comes on the stream, unless the POST itself is refused. */
  override async request(method: string, params: object = {}, options: CallOptions = {}): Promise<Reply> {
    const id = options.id ?? ++this.lastId;
    const posted = await super.request(method, params, { ...options, id });
    if (posted.status !== 202) return posted;
    const reply = await until(`${method} is answered`, () =>
      this.events.soFar.messages.find((message) => message.id === id && !message.method),
    );
    return new Reply({ status: 200, headers: { "content-type": "application/json" }, text: JSON.stringify(reply) });
  }
}
