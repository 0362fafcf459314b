import type { Response } from "./http";

export interface Offer {
  price_micros: number;
  currency: string;
  payment_url: string;
  key?: string;
  reason?: string;
}

export interface Receipt {
  call_id: number;
  charged_micros: number;
  balance_micros?: number;
}

export interface Tool {
  name: string;
  description?: string;
  inputSchema: { properties?: Record<string, object> };
  _meta?: Record<string, unknown>;
}

interface Result {
  content?: { text: string }[];
  isError?: boolean;
  tools?: Tool[];
  protocolVersion?: string;
  capabilities?: object;
  inputRequests?: Record<string, { method: string; params: object }>;
  requestState?: string;
  _meta?: { "tollbar/receipt"?: Receipt; "tollbar/payment-required"?: Offer; "tollbar/payment-key"?: string };
}

export interface Message {
  id?: string | number | null;
  method?: string;
  params?: { progressToken?: string | number; message?: string; data?: string; uri?: string };
  result?: Result;
  error?: { code: number; message: string; data?: Offer };
}

/** An answer from the MCP endpoint, whether it came as plain JSON or as an event stream. */
export class Reply {
  readonly status: number;
  readonly headers: Response["headers"];
  /** The body as it came, in which large numbers keep their digits. */
  readonly text: string;
  readonly messages: Message[];

  constructor({ status, headers, text }: Response) {
    this.status = status;
    this.headers = headers;
    this.text = text;
    this.messages = bodies(headers["content-type"] ?? "", text).map((body) => JSON.parse(body));
  }

  get message(): Message {
    return this.messages.find((message) => !message.method) ?? {};
  }

  get error(): Message["error"] {
    return this.message.error;
  }

  get result(): Result | undefined {
    return this.message.result;
  }

  /** The text that a model would see. */
  get said(): string | undefined {
    return this.result?.content?.[0]?.text;
  }

  get receipt(): Receipt | undefined {
    return this.result?._meta?.["tollbar/receipt"];
  }

  get progress(): Message["params"][] {
    return this.messages.filter(({ method }) => method === "notifications/progress").map(({ params }) => params);
  }

  /** The data of each log message that came with it. */
  get logs(): (string | undefined)[] {
    return this.messages.filter(({ method }) => method === "notifications/message").map(({ params }) => params?.data);
  }

  /** From either form of a 402. */
  get offer(): Offer {
    const offer = this.error?.data ?? this.result?._meta?.["tollbar/payment-required"];
    if (!offer) throw new Error(`Expected an offer, and got ${this.status}: ${this.text}`);
    return offer;
  }
}

function bodies(contentType: string, text: string): string[] {
  if (contentType.startsWith("application/json")) return [text];
  if (!contentType.startsWith("text/event-stream")) return [];
  return text.split("\n").flatMap((line) => (line.startsWith("data:") ? [line.slice("data:".length)] : []));
}
