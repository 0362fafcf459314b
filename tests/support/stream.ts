import type { IncomingMessage } from "node:http";
import { onTestFinished } from "vitest";
import { open, type Sending } from "./http";
import { type Message, Reply } from "./reply";
import { until } from "./until";

/** A response that is read while it arrives. It is closed when the test ends. */
export class Stream {
  text = "";
  hasEnded = false;

  private constructor(private readonly incoming: IncomingMessage) {
    incoming.setEncoding("utf8").on("data", (text) => {
      this.text += text;
    });
    incoming.on("close", () => {
      this.hasEnded = true;
    });
  }

  static async open(url: string, sending: Sending): Promise<Stream> {
    const stream = new Stream(await open(url, sending));
    onTestFinished(() => stream.hangUp());
    return stream;
  }

  get status(): number {
    return this.incoming.statusCode ?? 0;
  }

  /** The messages that have arrived whole. */
  get soFar(): Reply {
    const whole = this.hasEnded ? this.text : this.text.slice(0, this.text.lastIndexOf("\n") + 1);
    const text = whole.replace(/^event: endpoint\n.*\n/, "");
    return new Reply({ status: this.status, headers: this.incoming.headers, text });
  }

  /** Waits for the message with this method, or for the one after `skipped` of them. */
  heard(method: string, skipped = 0): Promise<Message> {
    return until(`${method} arrives`, () => this.soFar.messages.filter((sent) => sent.method === method)[skipped]);
  }

  async ended(): Promise<Reply> {
    await until("the stream ends", () => this.hasEnded);
    return this.soFar;
  }

  hangUp(): void {
    this.incoming.destroy();
  }
}
