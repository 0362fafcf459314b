import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { testsPath } from "../../support/paths";
import { Program } from "../../support/program";

export const SIZES = { desktop: { width: 1280, height: 800 }, phone: { width: 360, height: 740 } };
const STAY_ON_LOOPBACK = [
  "--disable-background-networking",
  "--no-proxy-server",
  "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** Runs the system's Chromium for one file's tests. Each page that it gives has its own cookies, and by default no scripts. */
export function chromiumPages(): (options?: BrowserContextOptions) => Promise<Page> {
  let browser: Browser | undefined;
  beforeAll(async () => {
    const executablePath = (await new Program("sh", ["-c", "command -v chromium"]).output()).trim();
    browser = await chromium.launch({ executablePath, args: STAY_ON_LOOPBACK });
  });
  afterAll(() => browser?.close());

  return async (options) => {
    if (!browser) throw new Error("Chromium has not started.");
    const context = await browser.newContext({
      javaScriptEnabled: false,
      viewport: SIZES.desktop,
      ignoreHTTPSErrors: true,
      ...options,
    });
    onTestFinished(() => context.close());
    return context.newPage();
  };
}

export function press(page: Page, name: string): Promise<void> {
  return page.getByRole("button", { name }).click();
}

export function untilHeading(page: Page, name: string): Promise<void> {
  return page.getByRole("heading", { name }).waitFor();
}

/** Saves `buyer-name-phone.png` and `buyer-name-desktop.png` in `tests/screenshots`, and checks that both fit. */
export async function photograph(page: Page, name: string): Promise<void> {
  for (const device of ["phone", "desktop"] as const) {
    await page.setViewportSize(SIZES[device]);
    const png = await page.screenshot({
      path: testsPath("screenshots", `buyer-${name}-${device}.png`),
      fullPage: true,
    });
    expect.soft(png.readUInt32BE(16), `the width of ${name} on a ${device}`).toBe(SIZES[device].width);
  }
}
