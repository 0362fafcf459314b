import { writeFileSync } from "node:fs";
import { join } from "node:path";
import dbus, { Message, type MessageBus, Variant } from "dbus-next";
import { onTestFinished } from "vitest";
import { Program } from "../support/program";
import type { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

const WATCHER = "org.kde.StatusNotifierWatcher";
const PROPERTIES = "org.freedesktop.DBus.Properties";
const MENU = "com.canonical.dbusmenu";

type Answer = [signature: string, body: unknown[]];
type Layout = [id: number, properties: Record<string, Variant | undefined>, children: Variant<Layout>[]];

/** A bus of the test's own, on which it plays the desktop's tray and notifications. */
export class SessionBus {
  readonly notifications: { title: string; text: string }[] = [];
  private item?: string;

  private constructor(private readonly bus: MessageBus) {}

  /** Every later command and window of `tollbar` is on this bus. */
  static async start(tollbar: Tollbar): Promise<SessionBus> {
    const [config, busAddress] = [join(tollbar.scratch, "bus.conf"), `unix:path=${join(tollbar.scratch, "bus")}`];
    // The usual configuration would start the computer's own services on demand.
    writeFileSync(
      config,
      `<busconfig><listen>${busAddress}</listen><policy context="default">
        <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
      </policy></busconfig>`,
    );
    const daemon = new Program("dbus-daemon", [`--config-file=${config}`, "--print-address"], { env: tollbar.env });
    onTestFinished(async () => void (await daemon.end("SIGKILL")));
    await daemon.printed(/unix:/);
    tollbar.env.DBUS_SESSION_BUS_ADDRESS = busAddress;

    const bus = dbus.sessionBus({ busAddress });
    onTestFinished(() => bus.disconnect());
    const session = new SessionBus(bus);
    await session.serve("org.freedesktop.Notifications", ({ member, body }) => {
      if (member !== "Notify") return undefined;
      return ["u", [session.notifications.push({ title: body[3], text: body[4] })]];
    });
    return session;
  }

  addTray(): Promise<void> {
    const hasHost = new Variant("b", true);
    return this.serve(WATCHER, ({ member, body, sender }) => {
      if (member === "Get") return ["v", [hasHost]];
      if (member === "GetAll") return ["a{sv}", [{ IsStatusNotifierHostRegistered: hasHost }]];
      if (member !== "RegisterStatusNotifierItem") return undefined;
      this.item = body[0].startsWith("/") ? sender : body[0];
      return ["", []];
    });
  }

  async removeTray(): Promise<void> {
    await this.bus.releaseName(WATCHER);
  }

  /** Plays logind, and gives the requests that it gets. It grants none, since that takes passing a file descriptor. */
  async addLogind(): Promise<string[][]> {
    const requests: string[][] = [];
    await this.serve("org.freedesktop.login1", ({ member, body }) => {
      if (member === "Inhibit") requests.push(body);
      return undefined;
    });
    return requests;
  }

  /** The lines of the tray's menu. */
  async menu(): Promise<string[]> {
    return (await this.entries()).map(({ label }) => label);
  }

  async choose(label: string): Promise<void> {
    const { id } = await until(`the tray offers ${label}`, async () =>
      (await this.entries()).find((entry) => entry.label === label),
    );
    await this.ask(await this.menuPath(), MENU, "Event", ["isvu", [id, "clicked", new Variant("i", 0), 0]]);
  }

  private async entries() {
    if (!this.item) return [];
    const [, layout] = await this.ask(await this.menuPath(), MENU, "GetLayout", ["iias", [0, -1, []]]);
    const entries = (layout as Layout)[2].map(({ value: [id, { label }] }) => ({ id, label: label?.value ?? "" }));
    return entries.filter(({ label }) => label);
  }

  private async menuPath(): Promise<string> {
    const [path] = await this.ask("/StatusNotifierItem", PROPERTIES, "Get", [
      "ss",
      ["org.kde.StatusNotifierItem", "Menu"],
    ]);
    return path.value;
  }

  private async ask(path: string, name: string, member: string, [signature, body]: Answer) {
    const message = new Message({ destination: this.item, path, interface: name, member, signature, body });
    return (await this.bus.call(message))?.body ?? [];
  }

  /** What `answer` passes over is refused as an unknown method. */
  private async serve(name: string, answer: (call: Message) => Answer | undefined): Promise<void> {
    this.bus.addMethodHandler((call: Message) => {
      const answered = call.destination === name && answer(call);
      if (answered) this.bus.send(Message.newMethodReturn(call, ...answered));
      return Boolean(answered);
    });
    await this.bus.requestName(name, 0);
  }
}
