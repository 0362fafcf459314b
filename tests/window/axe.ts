import axe from "axe-core";
import { expect } from "vitest";
import type { AppWindow } from "./app-window";

/** Notes a failure for each of axe-core's serious and critical findings in what is on screen, light and dark. */
export async function expectAccessible({ browser }: AppWindow, name: string): Promise<void> {
  if (!(await browser.execute(() => "axe" in window))) await browser.executeScript(axe.source, []);
  for (const theme of ["dark", "light"]) {
    const findings = await browser.execute(async (theme) => {
      document.documentElement.dataset.theme = theme;
      // Colours half way through a transition are not the ones to judge.
      await Promise.allSettled(
        document.getAnimations().flatMap((motion) => (motion instanceof CSSTransition ? motion.finished : [])),
      );
      const inPage: typeof axe = Reflect.get(window, "axe");
      // Preloading fetches the style sheets, which the content security policy refuses.
      const { violations } = await inPage.run(document, { resultTypes: ["violations"], preload: false });
      return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`));
    }, theme);
    expect.soft(findings, `${name}, ${theme}`).toEqual([]);
  }
}
