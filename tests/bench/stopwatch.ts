import { setTimeout as pause } from "node:timers/promises";
import type { AppWindow } from "../window/app-window";

/** Something on the page: whatever matches `selector`, holding `text`. */
export interface Sight {
  selector: string;
  text: string;
}

interface Marks {
  clickedAt?: number;
  paintedAt: Promise<number>;
}

/** Runs `act`, and gives the moments of its last click and of the first painted frame that shows `sight`. */
export async function momentsOf(app: AppWindow, sight: Sight, act: () => Promise<unknown>) {
  await app.browser.execute(({ selector, text }) => {
    const isShown = () => [...document.querySelectorAll(selector)].some((match) => match.textContent?.includes(text));
    if (isShown()) throw new Error(`${selector} already shows ${text}`);
    const marks: Marks = {
      paintedAt: new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          if (!isShown()) return;
          observer.disconnect();
          // A frame's callbacks run before it is painted, and a timer set from one runs after.
          requestAnimationFrame(() => setTimeout(() => resolve(performance.timeOrigin + performance.now())));
        });
        observer.observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
      }),
    };
    // The event is stamped as the button goes down, so time spent waiting for a busy page counts.
    const mark = ({ timeStamp }: Event) => Object.assign(marks, { clickedAt: performance.timeOrigin + timeStamp });
    addEventListener("pointerdown", mark, { capture: true, once: true });
    Object.assign(window, { marks });
  }, sight);
  await act();
  return app.browser.execute(async () => {
    const marks: Marks = Reflect.get(window, "marks");
    return { paintedAt: await marks.paintedAt, clickedAt: marks.clickedAt ?? Number.NaN };
  });
}

/** Milliseconds from a real click on `name` to the frame that shows `sight`. */
export async function timeClick(app: AppWindow, name: string, within: string, sight: Sight): Promise<number> {
  // As with a person's hand, the pointer is there before the click.
  await app.hover(name, within);
  await pause(200);
  const { clickedAt, paintedAt } = await momentsOf(app, sight, () => app.click(name, within));
  return paintedAt - clickedAt;
}

/** Milliseconds to paint the page anew with nothing to read or lay out: the least that a screen can take here. */
export async function timeRepaint(app: AppWindow): Promise<number> {
  return app.browser.execute(async () => {
    const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const [start, { style }] = [performance.now(), document.querySelector("main") ?? document.body];
    for (const colour of ["#808080", "#818181", "#808080", ""]) {
      style.backgroundColor = colour;
      await painted();
    }
    return (performance.now() - start) / 4;
  });
}
