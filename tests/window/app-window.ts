// biome-ignore-all lint/performance/useDomNodeTextContent: only rendered text is what a person sees

import { expect } from "vitest";
import { Key } from "webdriverio";
import { Caller } from "../support/caller";
import { testsPath } from "../support/paths";
import { untilEnded } from "../support/processes";
import { until } from "../support/until";

const PATIENCE = { timeout: 20_000, interval: 25 };

/** The selector of whatever has this accessible label. */
export function labelled(label: string): string {
  return `[aria-label="${label}"]`;
}

/** Tollbar's window, used as a person would: by the words on it, with real clicks and keys. */
export class AppWindow {
  constructor(
    readonly browser: WebdriverIO.Browser,
    private readonly processes: () => number[],
  ) {}

  /** The visible text of everything that matches, with runs of white space as one space. */
  texts(selector: string): Promise<string[]> {
    return this.browser.execute(
      (selector) =>
        [...document.querySelectorAll<HTMLElement>(selector)].map((element) =>
          element.innerText.replace(/\s+/g, " ").trim(),
        ),
      selector,
    );
  }

  async sees(selector: string, text: string | RegExp): Promise<void> {
    await expect
      .poll(async () => (await this.texts(selector)).join("\n"), { ...PATIENCE, message: selector })
      .toMatch(text);
  }

  /** Waits until the matches are exactly these, in order. */
  async seesOnly(selector: string, texts: (string | RegExp)[]): Promise<void> {
    const wanted = texts.map((text) =>
      typeof text === "string" ? expect.stringContaining(text) : expect.stringMatching(text),
    );
    await expect.poll(() => this.texts(selector), { ...PATIENCE, message: selector }).toEqual(wanted);
  }

  /** Clicks the control whose label or text starts with `name`, once it is enabled. */
  async click(name: string, within = "body"): Promise<void> {
    await (await this.control("button, [role=menuitem], label", name, within)).click();
  }

  async hover(name: string, within = "body"): Promise<void> {
    await (await this.control("button", name, within)).moveTo();
  }

  /** Replaces what the field labelled `name` holds, in one go as a paste does. */
  async fill(name: string, text: string): Promise<void> {
    await (await this.field(name)).click();
    await this.browser.execute((text) => {
      document.execCommand("selectAll");
      document.execCommand("insertText", false, text);
    }, text);
  }

  async choose(name: string, option: string): Promise<void> {
    await (await this.field(name)).selectByVisibleText(option);
  }

  async valueOf(name: string): Promise<string> {
    return (await this.field(name)).getValue();
  }

  async press(key: "Enter" | "Escape" | "Backspace" | "Tab" | "ArrowDown" | "ArrowUp"): Promise<void> {
    await this.browser.keys(Key[key]);
  }

  /** Presses a key with Ctrl held. */
  async shortcut(key: string): Promise<void> {
    await this.browser.keys([Key.Control, key]);
  }

  /** Types wherever the focus is. */
  async type(text: string): Promise<void> {
    for (const key of text) await this.browser.keys(key);
  }

  /** Waits until the focus is on something that matches. */
  async focusIsOn(selector: string): Promise<void> {
    await this.seesOnly(`${selector}:focus`, [""]);
  }

  /** Runs the palette's first match for `search`, which must show `label`. */
  async command(search: string, label = search): Promise<void> {
    await this.shortcut("k");
    await this.focusIsOn("[cmdk-input]");
    await this.type(search);
    await this.sees("[cmdk-item][aria-selected=true]", label);
    await this.press("Enter");
    await this.seesOnly("[cmdk-input]", []);
  }

  /** Gives a file to the chooser behind the button `name`. */
  async chooseFile(name: string, path: string, within = "body"): Promise<void> {
    const input = `${within} input[type=file]${labelled(name)}`;
    await this.seesOnly(input, [""]);
    await this.browser.$(input).addValue(path);
  }

  /** WebDriver cannot drag from outside the window, so this hands the page the event that Tauri would. */
  async drag(step: "enter" | "drop", path: string): Promise<void> {
    await this.browser.execute(
      (event, path) => {
        const listeners = Reflect.get(window, "__internal_unstable_listeners_object_id__")[event];
        const ids = Object.getOwnPropertyNames(listeners);
        Reflect.get(window, "__internal_unstable_listeners_function_id__")({ event, payload: { paths: [path] } }, ids);
      },
      `tauri://drag-${step}`,
      path,
    );
  }

  async watchPolicy(): Promise<void> {
    await this.browser.execute(() => {
      document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
        sessionStorage.refused = `${sessionStorage.refused ?? ""} ${effectiveDirective}`;
      });
    });
  }

  /** The directives of the content security policy that have refused something since the last asking. */
  takeRefusals(): Promise<string[]> {
    return this.browser.execute(() => {
      const refused = sessionStorage.getItem("refused")?.trim().split(" ") ?? [];
      sessionStorage.removeItem("refused");
      return refused;
    });
  }

  /** Reads the key that a dialog shows once, and closes it. */
  async takeNewKey(): Promise<string> {
    const shown = `${labelled("New key")} code`;
    await this.sees(shown, /^tb_/);
    const [key = ""] = await this.texts(shown);
    await this.click("Done");
    await this.seesOnly(shown, []);
    return key;
  }

  /** A caller with no key, at the address that the sidebar shows. */
  async strangerTo(server: string): Promise<Caller> {
    await this.sees(labelled("Gateway"), "Gateway running");
    const [host] = await this.texts(`${labelled("Gateway")} code`);
    return new Caller(`http://${host}/mcp/${server}`);
  }

  /** Saves `name-light.png` and `name-dark.png` in `tests/screenshots`, for a person to look at. */
  async photograph(name: string): Promise<void> {
    for (const theme of ["dark", "light"]) {
      await this.browser.execute(async (theme) => {
        document.documentElement.dataset.theme = theme;
        await document.fonts.ready;
        // Boxes that scroll are painted apart from the page, and reach the screen a few frames after it.
        for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
      }, theme);
      await this.browser.saveScreenshot(testsPath("screenshots", `${name}-${theme}.png`));
    }
  }

  async shrinkToSmallest(): Promise<void> {
    await this.browser.setWindowSize(900, 600);
    await expect.poll(() => this.browser.execute(() => [innerWidth, innerHeight]), PATIENCE).toEqual([900, 600]);
  }

  /** The text of every match that is wider than its box, or that runs past the window's edge. */
  cutOff(selector: string): Promise<string[]> {
    return this.browser.execute(
      (selector) =>
        [...document.querySelectorAll<HTMLElement>(selector)]
          .filter((box) => box.scrollWidth > box.clientWidth || box.getBoundingClientRect().right > innerWidth)
          .map((box) => box.innerText),
      selector,
    );
  }

  /** Ends the app, and waits until it and everything that it started have gone. */
  async quit(): Promise<void> {
    const pids = this.processes();
    await this.browser.deleteSession();
    await untilEnded(pids);
  }

  private field(name: string) {
    return this.control("input, textarea, select", name, "body");
  }

  private async control(kinds: string, name: string, within: string) {
    const found = await until(`"${name}" can be used in ${within}`, () =>
      this.browser.execute(
        (selector, name) => {
          const usable = [...document.querySelectorAll<HTMLInputElement>(selector)].filter(
            // What lies behind a dialog is hidden from a screen reader, and out of a pointer's reach.
            (element) => !element.disabled && element.ariaDisabled !== "true" && !element.closest("[aria-hidden=true]"),
          );
          const control = usable.find((element) =>
            (element.ariaLabel ?? (element.labels?.[0] ?? element).innerText).trim().startsWith(name),
          );
          // Tabs move aside when their counts arrive, and a click aimed before that would miss.
          if (control?.role === "tab" && !control.parentElement?.querySelector("small")) return undefined;
          control?.scrollIntoView({ block: "nearest" });
          return control;
        },
        `${within} :is(${kinds})`,
        name,
      ),
    );
    return this.browser.$(found).getElement();
  }
}
