import type { Caller } from "../support/caller";
import type { Reply } from "../support/reply";
import { StatelessCaller } from "../support/stateless-caller";

export const ANSWERS_ANYTHING = { sampling: {}, elicitation: {}, roots: {} };

export const FORM = {
  method: "elicitation/create",
  params: { message: "Your name?", requestedSchema: { type: "object", properties: { name: { type: "string" } } } },
};
export const SAMPLE = { method: "sampling/createMessage", params: { messages: [], maxTokens: 5 } };
export const ROOTS = { method: "roots/list", params: {} };

export const NAME = { action: "accept", content: { name: "Ada" } };
export const COMPLETION = { role: "assistant", model: "none", content: { type: "text", text: "Quite." } };

export interface Asking {
  questions: { method: string }[];
  [argument: string]: unknown;
}

/** The params with which a stateless caller answers the question in `asked`. */
export function nextRound(asked: Reply, args: Asking, answer: object = NAME) {
  const { inputRequests, requestState } = asked.result ?? {};
  if (!inputRequests || !requestState) throw new Error(`Expected a question, and got: ${asked.text}`);
  const inputResponses = Object.fromEntries(Object.keys(inputRequests).map((key) => [key, answer]));
  return { name: "ask", arguments: args, inputResponses, requestState };
}

/** Has the server ask its questions, and answers each in the way of the caller's revision. */
export async function converse(caller: Caller, args: Asking, answers: object[]): Promise<Reply> {
  if (caller instanceof StatelessCaller) {
    let reply = await caller.call("ask", args);
    for (const answer of answers) reply = await caller.request("tools/call", nextRound(reply, args, answer));
    return reply;
  }
  const stream = await caller.stream("tools/call", { name: "ask", arguments: args });
  for (const [index, { method }] of args.questions.entries()) {
    const earlier = args.questions.slice(0, index).filter((question) => question.method === method);
    await caller.respond((await stream.heard(method, earlier.length)).id, answers[index] ?? {});
  }
  return stream.ended();
}

/** The answers that the server says it got. */
export function answersIn({ said, text }: Reply): object[] {
  if (!said) throw new Error(`Expected a result, and got: ${text}`);
  return JSON.parse(said).answers;
}
