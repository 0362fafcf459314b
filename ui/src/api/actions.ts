// Gives each action a token, and a repeat of it the same one. The engine does each token's action once.

type Action = { key: string; token: string; isRunning: boolean };

/** The window's latest action. */
let latest: Action | undefined;

/** Whether the latest click was the second of a double click, or came from a key that is held down. */
let isRepeatedGesture = false;
let isKeyRepeating = false;

export function followGestures(): void {
  const onKey = ({ repeat }: KeyboardEvent) => {
    isKeyRepeating = repeat;
    isRepeatedGesture = repeat;
  };
  const onClick = ({ detail }: MouseEvent) => {
    // A click that a key made has no count.
    isRepeatedGesture = detail === 0 ? isKeyRepeating : detail > 1;
  };
  document.addEventListener("keydown", onKey, { capture: true });
  document.addEventListener("keyup", onKey, { capture: true });
  document.addEventListener("click", onClick, { capture: true });
}

function newToken(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * Makes the sender for one button or dialog. `key` says what an action does, and an action repeats one with the
 * same key that is still running, that the same gesture began, or that this sender last saw fail.
 */
export function actionSender() {
  let failed: Action | undefined;

  function tokenFor(key: string): string {
    if (latest?.key === key && (latest.isRunning || isRepeatedGesture)) return latest.token;
    // Its answer may only have been lost.
    return failed?.key === key ? failed.token : newToken();
  }

  return async <Answer>(key: string, send: (token: string) => Promise<Answer>): Promise<Answer> => {
    const action = { key, token: tokenFor(key), isRunning: true };
    latest = action;
    failed = undefined;
    try {
      return await send(action.token);
    } catch (error) {
      failed = action;
      throw error;
    } finally {
      action.isRunning = false;
    }
  };
}
