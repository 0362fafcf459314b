// A stdio server whose schema zod writes, with $ref and anyOf.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const format = z.enum(["text", "csv"]).meta({ id: "Format" });
const options = z
  .object({ limit: z.number().int().nullable().default(10), format: format.default("text") })
  .meta({ id: "Options" });

const server = new McpServer({ name: "report", version: "1" });
server.registerTool("report", { inputSchema: { options: options.nullish() } }, ({ options }) => ({
  content: [{ type: "text", text: `${options?.limit ?? 10} rows` }],
}));
await server.connect(new StdioServerTransport());
