import { keepPreviousData } from "@tanstack/react-query";
import type { ImportOrigin } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { candidatesOf } from "../import/candidates";

/** JSON or some of its members, a comment, Markdown, TOML, or a client's `mcp add`. */
const SNIPPET =
  /^\s*(?:[{[#]|\/[/*]|["“][^"”\n]*["”]\s*:|(?:\$ )?(?:(?:claude|codex|gemini) mcp add|code --add-mcp)\b)|```|~~~|mcp_servers\s*[.=\]]|"mcpServers"|^export /;

/** Pasted text that is imported and not launched: a config, or a command with blanks among its words. */
export function useSnippet(text: string) {
  const origin: ImportOrigin = { type: "text", text };
  const enabled = text.trim() !== "";
  const scan = useRead("import_scan", { origin }, { enabled, placeholderData: keepPreviousData, gcTime: 0 });
  const servers = candidatesOf(scan.data);
  const needsImport = servers.some(({ variables }) => variables.length > 0);
  if (!enabled || !(SNIPPET.test(text) || needsImport)) return undefined;
  return { origin, servers, groups: scan.data?.groups ?? [], error: scan.error };
}
