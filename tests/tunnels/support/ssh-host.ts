import { chmodSync, chownSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { Agent } from "node:https";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { checkServerIdentity } from "node:tls";
import { onTestFinished } from "vitest";
import { testsPath } from "../../support/paths";
import { descendants, isAlive, untilEnded } from "../../support/processes";
import { Program } from "../../support/program";
import { until } from "../../support/until";
import { freePorts } from "./public";

const NOBODY = 65534;
/** As root, sshd would need the system's `/run/sshd`. */
const { uid, gid } = userInfo().uid === 0 ? { uid: NOBODY, gid: NOBODY } : userInfo();
const AS_USER = userInfo().uid === 0 ? [`--reuid=${uid}`, `--regid=${gid}`, "--clear-groups"] : [];

/** The configuration that sellers are told to use. */
function documented(language: string): string {
  const page = readFileSync(testsPath("../docs/sell/publishing.md"), "utf8");
  const block = page.match(new RegExp(`\`\`\`${language}\n([^\`]+)\`\`\``))?.[1];
  if (!block) throw new Error(`docs/sell/publishing.md has no ${language} block.`);
  return block;
}

/** A seller's own host, on loopback until the test ends: the real sshd, and nginx with TLS from a test CA. */
export class SshHost {
  private readonly folder = mkdtempSync(join(tmpdir(), "tollbar-host-"));
  readonly caFile = this.path("ca.pem");
  readonly address: string;
  private sshd?: Program;
  private nginx?: Program;

  private constructor(
    private readonly sshPort: number,
    private readonly tlsPort: number,
    readonly remotePort: number,
  ) {
    this.address = `https://127.0.0.1:${tlsPort}`;
  }

  static async start(): Promise<SshHost> {
    const [sshPort = 0, tlsPort = 0, remotePort = 0] = await freePorts(3);
    const host = new SshHost(sshPort, tlsPort, remotePort);
    onTestFinished(() => host.dispose());
    await Promise.all([host.configureSsh(), host.configureNginx()]);
    for (const name of ["", ...readdirSync(host.folder)]) chownSync(host.path(name), uid, gid);
    // A confined server is given the certificate, and root has no rights over another user's folder in a sandbox.
    chmodSync(host.folder, 0o711);
    await Promise.all([host.startSshd(), host.startNginx()]);
    return host;
  }

  /** For requests to `address`. The certificate is held to that address, whatever `Host` is sent. */
  get agent(): Agent {
    return new Agent({
      ca: readFileSync(this.caFile),
      checkServerIdentity: (_, certificate) => checkServerIdentity("127.0.0.1", certificate),
    });
  }

  /** The words of the command that publishes through this host. */
  command({ isKnown = true } = {}): string[] {
    return [
      ...["publish", "tunnel", "ssh", "tunnel@127.0.0.1", "--address", this.address, "--forwarding", "forwarded-for"],
      ...["--ssh-port", `${this.sshPort}`, "--remote-port", `${this.remotePort}`, "--identity", this.path("user")],
      ...["--ssh-config", this.path(isKnown ? "knowing" : "unknowing")],
    ];
  }

  async startSshd(): Promise<void> {
    // sshd signs in only users that exist, so nss_wrapper supplies one.
    const env = {
      PATH: process.env.PATH,
      LD_PRELOAD: "libnss_wrapper.so",
      NSS_WRAPPER_PASSWD: this.path("passwd"),
      NSS_WRAPPER_GROUP: this.path("group"),
    };
    const command = ["/usr/sbin/sshd", "-D", "-e", "-f", this.path("sshd_config")];
    this.sshd = new Program("setpriv", [...AS_USER, ...command], { env });
    await untilSaid(this.sshd, "Server listening");
  }

  /** Ends its connections too, as a reboot does. */
  async stopSshd(): Promise<void> {
    if (!this.sshd || this.sshd.code !== undefined) return;
    const pids = [this.sshd.pid, ...descendants(this.sshd.pid)];
    for (const pid of pids) {
      try {
        process.kill(pid, "SIGKILL");
      } catch (error) {
        if (isAlive(pid)) throw error;
      }
    }
    await Promise.all([untilEnded(pids), this.sshd.ended]);
  }

  private async startNginx(): Promise<void> {
    const command = ["/usr/sbin/nginx", "-e", "stderr", "-p", this.folder, "-c", this.path("nginx.conf")];
    this.nginx = new Program("setpriv", [...AS_USER, ...command]);
    await untilSaid(this.nginx, "getrlimit");
  }

  private async configureSsh(): Promise<void> {
    const newKey = (name: string) => this.run("ssh-keygen", `-q -t ed25519 -C test -f ${name} -N`, "");
    await Promise.all([newKey("host"), newKey("user")]);
    this.write("passwd", `tunnel:x:${uid}:${gid}::${this.folder}:/usr/sbin/nologin`);
    this.write("group", `tunnel:x:${gid}:`);
    this.write(
      "sshd_config",
      `ListenAddress 127.0.0.1:${this.sshPort}`,
      `HostKey ${this.path("host")}`,
      `AuthorizedKeysFile ${this.path("user.pub")}`,
      ...["PidFile none", "StrictModes no", "UsePAM no", "AuthenticationMethods publickey"],
      documented("ssh-config").replace("8403", `${this.remotePort}`),
    );
    this.write("known_hosts", `[127.0.0.1]:${this.sshPort} ${readFileSync(this.path("host.pub"), "utf8")}`);
    const alone = ["GlobalKnownHostsFile /dev/null", "IdentitiesOnly yes", "IdentityAgent none"];
    this.write("knowing", ...alone, `UserKnownHostsFile ${this.path("known_hosts")}`);
    this.write("unknowing", ...alone, "UserKnownHostsFile /dev/null");
  }

  private async configureNginx(): Promise<void> {
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30";
    await this.run("openssl", `${request} -subj /CN=test-ca -keyout ca.key -out ca.pem`);
    await this.run(
      "openssl",
      `${request} -subj /CN=host -keyout privkey.pem -out fullchain.pem -CA ca.pem -CAkey ca.key`,
      ...["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"],
    );
    const site = documented("nginx")
      .replace("8403", "REMOTE_PORT")
      .replace("listen 443", `listen 127.0.0.1:${this.tlsPort}`)
      .replace("REMOTE_PORT", `${this.remotePort}`)
      .replaceAll("/etc/letsencrypt/live/mcp.example.com", this.folder);
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
    this.write(
      "nginx.conf",
      "daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}",
      `http { access_log off; ${temporary.join(" ")}\n${site}}`,
    );
  }

  private async dispose(): Promise<void> {
    await Promise.all([this.stopSshd(), this.nginx?.end("SIGKILL")]);
    rmSync(this.folder, { recursive: true, force: true });
  }

  private run(command: string, words: string, ...more: string[]): Promise<string> {
    return new Program(command, [...words.split(" "), ...more], { cwd: this.folder }).output();
  }

  private write(name: string, ...lines: string[]): void {
    writeFileSync(this.path(name), `${lines.join("\n")}\n`);
  }

  private path(name: string): string {
    return join(this.folder, name);
  }
}

async function untilSaid(daemon: Program, words: string): Promise<void> {
  await until(`it says "${words}"`, () => {
    if (daemon.code !== undefined) throw new Error(`It ended early: ${daemon.stderr}`);
    return daemon.stderr.includes(words);
  });
}
