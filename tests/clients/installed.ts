import { testsPath } from "../support/paths";

/** The releases of the Python SDK that `make test` installs, by major version. */
export const PYTHON_SDKS = { 1: "1.30.0", 2: "2.4.1" } as const;

export function pythonWithSdk(major: keyof typeof PYTHON_SDKS): string {
  return testsPath(`.cache/mcp-${PYTHON_SDKS[major]}/bin/python`);
}

export function npmProgram(name: string): string {
  return testsPath("node_modules/.bin", name);
}
